/* ordered.h: the ordered construct. The turn passes from one chunk to the next. */
#pragma once

#include "openmp/member.h"

/* For the chunks that a member holds. */
void ordered_begin_chunks(struct member_loop *loop);
void ordered_end_chunks(struct member *member);
