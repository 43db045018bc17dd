#include "parallel/gangs/gang_barrier.h"

#include "os/guard.h"
#include "parallel/gangs/gang.h"
#include "parallel/gangs/gang_wait.h"
#include "sync/tuning.h"

void barrier_begin_call(struct gang_member *member, uint64_t word)
{
    struct gang *gang = member->gang;
    size_t size = gang_size_in(word);
    member->word = word;
    member->barrier = word - word % GANG_CALL;
    member->passed =
        size > 1 && size <= BARRIER_FAN_IN ? &gang_member_at(gang, 1)->passed_here : &gang->passed;
}

/* An arrival at the end of the call counts this much more. */
#define ENDING (UINT32_C(1) << 16)

/* Each level has a node for every run of `stride` * BARRIER_FAN_IN members. It lies in the first
 * member of its second child, which no other node does. */
static bool is_last_of_all(const struct gang_member *member, size_t size, uint32_t arrival)
{
    for (size_t stride = 1; stride < size; stride *= BARRIER_FAN_IN) {
        size_t first = member->index & ~(stride * BARRIER_FAN_IN - 1);
        size_t members = least(size - first, stride * BARRIER_FAN_IN);
        if (members <= stride)
            continue;
        ATOMIC(uint32_t) *arrivals = &gang_member_at(member->gang, first + stride)->arrivals;
        /* acq_rel: pairs with itself, and so gathers the members' writes (GA2). */
        uint32_t count = FETCH_ADD(*arrivals, arrival, ACQ_REL) + arrival;
        if (count % ENDING * stride < members)
            return false;
        if (count != count % ENDING * arrival)
            guard_abort_with("a member of a gang has returned while another waits at a barrier");
        STORE(*arrivals, 0, RELAXED); /* relaxed: passing publishes it */
    }
    return true;
}

bool barrier_arrive(struct gang_member *member, bool ends_call)
{
    size_t size = gang_size_in(member->word);
    /* The numbers of one call's barriers go round, and never meet another call's. */
    member->barrier = member->word - member->word % GANG_CALL + (member->barrier + 1) % GANG_CALL;
    if (!is_last_of_all(member, size, ends_call ? 1 + ENDING : 1))
        return false;
    STORE(*member->passed, member->barrier, SEQ_CST); /* seq_cst: pairs with gang_has_passed() */
    members_wake(member->gang, size, FOR_BARRIER);
    return true;
}

static bool has_passed(void *member)
{
    return gang_has_passed(member);
}

static bool has_passed_or_may_help(void *arg)
{
    struct gang_member *member = arg;
    return gang_has_passed(member) || gang_wants_help(member->gang);
}

void barrier_pass(struct gang_member *member, bool ends_call)
{
    if (barrier_arrive(member, ends_call))
        return;
    if (!member->call.help) {
        member_wait(member, FOR_BARRIER, has_passed, member);
        return;
    }
    for (;;) {
        member_wait(member, FOR_BARRIER | FOR_TASKS, has_passed_or_may_help, member);
        if (gang_has_passed(member))
            return;
        member->call.help(member, &member->call);
    }
}

void gang_barrier(struct gang_member *member)
{
    barrier_pass(member, false);
}
