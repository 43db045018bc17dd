/* single.c: the single and scope constructs. */
#include "openmp/abi.h"
#include "openmp/task.h"
#include "openmp/workshare.h"

/* The first to meet the nth finds that n - 1 are taken. So any number in flight need one word.
 * relaxed: the construct implies no flush as it begins. */
EXPORTED bool GOMP_single_start(void)
{
    struct member *member = this_member;
    if (!member || member->size == 1)
        return true;
    struct member_workshares *own = &member->workshares;
    ATOMIC(uint64_t) *taken = &member->region->workshares.singles;
    uint64_t earlier = own->singles++;
    if (own->singles_seen > earlier)
        return false;
    own->singles_seen = LOAD(*taken, RELAXED);
    return own->singles_seen == earlier && CAS(*taken, own->singles_seen, earlier + 1, RELAXED);
}

/* NULL for the member that is to run it. */
EXPORTED void *GOMP_single_copy_start(void)
{
    struct member *member = member_current();
    if (member->size == 1)
        return NULL;
    member->workshares.loop.shared = workshare_enter(member);
    return workshare_await(member, &member->workshares.loop.shared->published);
}

EXPORTED void GOMP_single_copy_end(void *data)
{
    struct member *member = this_member;
    if (member->size > 1)
        workshare_publish(member, &member->workshares.loop.shared->published, data);
}

/* The compiler calls it only for task reductions. */
EXPORTED void GOMP_scope_start(uintptr_t *reductions)
{
    tasks_begin_workshare_reductions(member_current(), reductions);
}
