/* gang_member.h: the life of a member's thread, from its coming to its leaving.
 *
 * Between calls it spins. A worker then goes back to the pool, and sooner if that has work for it.
 * An extra thread sleeps instead, and leaves after the pool's keep-alive.
 *
 * To leave, it first flags the gang's word, and so either sees a call that has started or makes the
 * next one assemble the gang. Its presence then decides between its leaving and being held (GA1).
 */
#pragma once

#include "parallel/gangs/gang_record.h"

/* A worker's answer to a member's request. */
void member_answer(struct request_for_worker *request, bool is_accepted);

/* An extra thread's main function. Its member is held. */
void *member_main(void *member);
