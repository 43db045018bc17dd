/* cancel.c: the cancel and cancellation point constructs.
 *
 * The compiler divides most static loops itself, so a cancelled loop may have no workshare. But it
 * always ends in a barrier, and so the count of barriers tells it from the loops that follow.
 */
#include "openmp/abi.h"
#include "openmp/region.h"
#include "openmp/task.h"

/* The compiler's numbers. Loops are 2, and sections 4. */
enum {
    CANCEL_PARALLEL = 1,
    CANCEL_TASKGROUP = 8
};

/* seq_cst, both: the specification has them flush. */
static bool is_cancelled(struct member *member, int construct)
{
    if (construct == CANCEL_PARALLEL)
        return region_is_cancelled(member->region);
    if (construct == CANCEL_TASKGROUP)
        return tasks_are_cancelled(member);
    return LOAD(member->region->workshares.cancelled_at, SEQ_CST) == member->barriers + 1;
}

static void cancel(struct member *member, int construct)
{
    if (construct == CANCEL_PARALLEL)
        region_cancel(member);
    else if (construct == CANCEL_TASKGROUP)
        tasks_cancel_group(member);
    else if (member->size > 1)
        STORE(member->region->workshares.cancelled_at, member->barriers + 1, SEQ_CST);
}

EXPORTED bool GOMP_cancellation_point(int construct)
{
    return settings.has_cancellation && is_cancelled(member_current(), construct);
}

/* `condition` is that of the if clause. */
EXPORTED bool GOMP_cancel(int construct, bool condition)
{
    if (!settings.has_cancellation)
        return false;
    if (condition)
        cancel(member_current(), construct);
    return condition || is_cancelled(member_current(), construct);
}
