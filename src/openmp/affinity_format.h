/* affinity_format.h: a line that says where a thread runs, in a format that the user gives. */
#pragma once

#include "openmp/member.h"

#include <stdio.h>

/* Take the whole of `*text` for the format, as scan.h does, unless it is malformed. */
bool affinity_format_scan(const char **text);

void affinity_format_print(FILE *out);

/* For OMP_DISPLAY_AFFINITY, on the thread of a member that begins. */
void affinity_display_if_changed(struct member *member);
