#include "parallel/gangs/gang_wait.h"

#include "os/guard.h"
#include "parallel/gangs/gang.h"
#include "sched/sched.h"
#include "sched/workers/blocking.h"

struct member_spin member_spin_begin(const struct gang_member *member, struct patience patience)
{
    struct gang *gang = member->gang;
    bool is_crowded = gang_size_in(member->word) > sched_cpus(gang->sched);
    return (struct member_spin){
        .gang = gang,
        .turns = is_crowded || spin_shares_cpu() ? UNTIMED_TURNS : 0,
        .span = LOAD(gang->spin_ns, RELAXED) - patience.shortfall_ns,
        .is_crowded = is_crowded,
    };
}

/* relaxed, here and wherever `waking` and `woken_at` are used: they are hints. */
static bool renew(struct member_spin *spin)
{
    if (spin->last_renewal == 0)
        spin->last_renewal = spin->spin.now + LONGEST_WAKING;
    if (LOAD(spin->gang->waking, RELAXED) == 0 || spin->spin.now > spin->last_renewal)
        return false;
    spin->spin.since = spin->spin.now;
    spin->span = spin->span > LONGEST_GAP ? spin->span : LONGEST_GAP;
    return true;
}

/* relaxed, here and in the next: these times are hints. */
static bool may_yield(const struct member_spin *spin)
{
    return spin->spin.now >= LOAD(spin->gang->yields_resume_at, RELAXED);
}

/* The gang does without yields for as long as this one took, or for longer if it has only just
 * resumed them. Several members may have lost the same slice. */
static void suspend_yields(struct gang *gang, int64_t began, int64_t now)
{
    int64_t since_resumed = began - LOAD(gang->yields_resume_at, RELAXED);
    if (since_resumed < 0 || LOAD(gang->spin_ns, RELAXED) == NEVER)
        return;
    int64_t last = LOAD(gang->suspension_ns, RELAXED);
    int64_t span = since_resumed < last ? SUSPENSION_GROWTH * last : now - began;
    span = span < LONGEST_SUSPENSION ? span : LONGEST_SUSPENSION;
    STORE(gang->suspension_ns, span, RELAXED);
    STORE(gang->yields_resume_at, now + span, RELAXED);
}

bool member_spin_turn(struct member_spin *spin)
{
    if (spin->turns < UNTIMED_TURNS) {
        spin->turns++;
        thread_pause();
        return true;
    }
    if (spin->spin.since == 0)
        spin->spin = spin_begin();
    if (!may_yield(spin) || (spin_exceeds(&spin->spin, spin->span) && !renew(spin)))
        return false;
    /* Whoever we wait for is then likely to be waiting for this CPU. */
    if (spin->is_crowded || spin_shares_cpu())
        spin->spin.next_yield = spin->spin.now;
    int64_t began = spin->spin.now;
    spin_turn(&spin->spin);
    if (spin->spin.now - began > LOST_SLICE)
        suspend_yields(spin->gang, began, spin->spin.now);
    return true;
}

void patience_learn(struct patience *patience, struct gang *gang, int64_t since, int64_t now)
{
    if (since == 0)
        return;
    int64_t limit = LOAD(gang->spin_ns, RELAXED);
    int64_t span = limit > patience->shortfall_ns ? limit - patience->shortfall_ns : 0;
    int64_t waited = now - since;
    if (waited > limit)
        span /= PATIENCE_DECAY;
    else if (waited > span / 2)
        span = waited < limit / 2 ? 2 * waited : limit;
    patience->shortfall_ns = limit - span;
}

struct sleep {
    struct event_count *event_count;
    uint32_t epoch;
    int64_t deadline;
};

static int sleep_now(void *arg)
{
    struct sleep *sleep = arg;
    event_count_wait(sleep->event_count, sleep->epoch, sleep->deadline);
    return 0;
}

static bool wake_with(struct gang_member *member, unsigned reasons, unsigned message)
{
    unsigned found = LOAD(member->sleeps_for, SEQ_CST);
    while (!(found & PASS_IT_ON) && (found & reasons))
        if (CAS(member->sleeps_for, found, message, SEQ_CST)) {
            FETCH_ADD(member->gang->waking, message != 0, RELAXED);
            event_count_notify(&member->event_count);
            return true;
        }
    return false;
}

bool member_wake(struct gang_member *member, unsigned reasons)
{
    return wake_with(member, reasons, 0);
}

static void wake_range(struct gang *gang, size_t first, size_t end, unsigned reasons)
{
    for (size_t index = first; index < end; index++)
        wake_with(gang_member_at(gang, index), reasons, reasons | PASS_IT_ON);
}

void members_begin_waking(struct gang *gang)
{
    STORE(gang->woken_at, clock_now(), RELAXED);
    FETCH_ADD(gang->waking, 1, RELAXED);
}

void members_end_waking(struct gang *gang)
{
    FETCH_SUB(gang->waking, 1, RELAXED);
}

void members_wake(struct gang *gang, size_t size, unsigned reasons)
{
    if (LOAD(gang->sleepers, SEQ_CST) == 0)
        return;
    size_t first = 0;
    while (first < size && !(LOAD(gang_member_at(gang, first)->sleeps_for, SEQ_CST) & reasons))
        first++;
    if (first == size)
        return;
    members_begin_waking(gang);
    wake_range(gang, first, size, reasons);
    members_end_waking(gang);
}

/* Each wake-up costs a system call, so those who are up help the waker, who goes in order. */
static void pass_on(struct gang_member *member, unsigned reasons)
{
    size_t size = gang_size_in(LOAD(member->gang->word, ACQUIRE)); /* acquire: for the blocks */
    size_t first = member->index * FAN_OUT + 1;
    wake_range(member->gang, first, least(first + FAN_OUT, size), reasons);
}

int64_t member_sleep(struct gang_member *member, unsigned reasons, bool (*is_over)(void *),
                     void *arg, int64_t deadline)
{
    struct sleep sleep = {&member->event_count, event_count_epoch(&member->event_count), deadline};
    STORE(member->sleeps_for, reasons, SEQ_CST);
    FETCH_ADD(member->gang->sleepers, 1, SEQ_CST);
    /* In a blocking region, as another member may be waiting for a job that needs this worker. */
    if (!is_over(arg))
        GUARDED(blocking_run(sleep_now, &sleep));
    FETCH_SUB(member->gang->sleepers, 1, RELAXED); /* relaxed: too high a count only costs a look */
    unsigned message = EXCHANGE(member->sleeps_for, 0, SEQ_CST);
    if (!(message & PASS_IT_ON))
        return clock_now();
    pass_on(member, message & ~(unsigned)PASS_IT_ON);
    members_end_waking(member->gang);
    return LOAD(member->gang->woken_at, RELAXED);
}

void member_wait(struct gang_member *member, unsigned reasons, bool (*is_over)(void *), void *arg)
{
    struct member_spin spin = member_spin_begin(member, member->in_calls);
    while (!is_over(arg))
        if (!member_spin_turn(&spin))
            spin.spin.now = member_sleep(member, reasons, is_over, arg, NEVER);
    patience_learn(&member->in_calls, member->gang, spin.spin.since, spin.spin.now);
}

void gang_wait(struct gang_member *member, bool (*is_over)(void *), void *arg)
{
    member_wait(member, FOR_CONDITION, is_over, arg);
}

void gang_wake(struct gang *gang, size_t index)
{
    member_wake(gang_member_at(gang, index), FOR_CONDITION);
}

void gang_wake_all(struct gang *gang)
{
    if (LOAD(gang->sleepers, SEQ_CST) > 0)
        members_wake(gang, gang_size_in(LOAD(gang->word, SEQ_CST)), FOR_CONDITION);
}

void gang_advertise(struct gang *gang)
{
    uint64_t word = LOAD(gang->word, SEQ_CST); /* GA4 */
    if (!(word & GANG_WANTS_HELP))
        FETCH_OR(gang->word, GANG_WANTS_HELP | GANG_HAS_WANTED_HELP, SEQ_CST);
    if (LOAD(gang->sleepers, SEQ_CST) == 0)
        return;
    size_t size = gang_size_in(word);
    for (size_t index = 0; index < size; index++)
        if (member_wake(gang_member_at(gang, index), FOR_TASKS))
            return;
    members_wake(gang, size, FOR_CONDITION);
}
