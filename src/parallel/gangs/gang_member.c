/* The gang's word and the presences are seq_cst wherever a sleeper depends on them: see
 * gang_wait.h. Starting a call publishes it, and a change of presence hands the member's own fields
 * over. */
#include "parallel/gangs/gang_member.h"

#include "os/guard.h"
#include "parallel/gangs/gang.h"
#include "parallel/gangs/gang_barrier.h"
#include "parallel/gangs/gang_wait.h"
#include "sched/sched.h"

static void show(struct gang_member *member, enum availability availability)
{
    if (member->recruitment)
        recruitment_show(member->recruitment, availability);
}

static bool is_called(const struct gang_member *member, uint64_t word)
{
    return !gang_is_same_call(word, member->word) && member->index < gang_size_in(word);
}

static bool is_held(struct gang_member *member)
{
    return LOAD(member->presence, SEQ_CST) == MEMBER_HELD;
}

/* Whether its last call may still make tasks. The word comes second, as a later call changes what
 * has been passed. relaxed: to see that change is to see that call. */
static bool may_be_needed(struct gang_member *member)
{
    return member->call.help && !gang_has_passed(member) &&
           gang_is_same_call(LOAD(member->gang->word, RELAXED), member->word);
}

static bool may_help(struct gang_member *member, uint64_t word)
{
    return (word & GANG_WANTS_HELP) && may_be_needed(member);
}

static void help(struct gang_member *member)
{
    show(member, WORKER_BUSY);
    /* seq_cst, both: pair with await_helpers(). Either it sees us, or we see the end (GA3). */
    STORE(member->is_helping, true, SEQ_CST);
    if (may_be_needed(member))
        member->call.help(member, &member->call);
    show(member, WORKER_IDLE);
    STORE(member->is_helping, false, SEQ_CST);
    gang_wake(member->gang, 0);
}

/* It must not touch the member again if this is true. */
static bool try_to_leave(struct gang_member *member)
{
    if (is_held(member))
        return false;
    struct gang *gang = member->gang;
    show(member, WORKER_IDLE);
    if (is_called(member, FETCH_OR(gang->word, GANG_MAY_HAVE_LOST, SEQ_CST)))
        return false;
    int present = MEMBER_PRESENT;
    if (!CAS(member->presence, present, MEMBER_VACANT, SEQ_CST))
        return false;
    gang_wake(gang, 0);
    return true;
}

static int64_t leaving_time(struct gang_member *member)
{
    struct gang *gang = member->gang;
    if (member->recruitment || LOAD(member->is_dismissed, SEQ_CST))
        return 0;
    if (LOAD(gang->keeps_threads, SEQ_CST))
        return NEVER;
    return clock_after(member->idle_since, sched_keep_alive_ns(gang->sched));
}

struct rest {
    struct gang_member *member;
    int64_t leaving_time;
    bool is_overdue; /* it would have left, but may not */
};

static bool has_news(void *arg)
{
    struct rest *rest = arg;
    struct gang_member *member = rest->member;
    uint64_t word = LOAD(member->gang->word, SEQ_CST);
    return is_called(member, word) || may_help(member, word) ||
           (rest->is_overdue ? !is_held(member) : leaving_time(member) != rest->leaving_time);
}

static bool is_free_or_may_help(void *arg)
{
    struct gang_member *member = arg;
    return !may_be_needed(member) || gang_wants_help(member->gang);
}

/* Leave if it is due to, and otherwise sleep. False if it has left. */
static bool rest(struct gang_member *member, struct spin *spin)
{
    struct rest rest = {member, leaving_time(member), false};
    rest.is_overdue = rest.leaving_time <= clock_now();
    bool is_needed = may_be_needed(member);
    if (rest.is_overdue && !is_needed && try_to_leave(member))
        return false;
    show(member, WORKER_BUSY); /* it will not see a request */
    if (rest.is_overdue && is_needed)
        member_wait(member, FOR_BARRIER | FOR_TASKS, is_free_or_may_help, member);
    else
        spin->now = member_sleep(member, FOR_START | (is_needed ? FOR_TASKS : 0), has_news, &rest,
                                 rest.is_overdue ? NEVER : rest.leaving_time);
    return true;
}

static bool should_stop_spinning(struct gang_member *member)
{
    bool is_bound = is_held(member) || may_be_needed(member);
    show(member, is_bound ? WORKER_BUSY : WORKER_IDLE);
    if (is_bound)
        return false;
    return LOAD(member->is_dismissed, RELAXED) || /* relaxed: it looks again and again */
           (member->recruitment &&
            recruit_is_wanted_back(member->gang->sched, member->recruitment));
}

/* The word of its next call, or 0 if it has left. */
static uint64_t await_call(struct gang_member *member)
{
    struct member_spin spin = member_spin_begin(member, member->between_calls);
    bool is_newcomer = is_held(member); /* whose wait says nothing of the gaps between calls */
    for (;;) {
        /* acquire: pairs with gang_start(). It looks again in has_news() before it sleeps. */
        uint64_t word = LOAD(member->gang->word, ACQUIRE);
        if (is_called(member, word)) {
            if (!is_newcomer)
                patience_learn(&member->between_calls, member->gang, member->idle_since,
                               spin.spin.now);
            member->idle_since = 0;
            return word;
        }
        if (may_help(member, word)) {
            help(member);
            member->idle_since = 0;
            spin = member_spin_begin(member, member->between_calls);
            continue;
        }
        bool may_spin = member_spin_turn(&spin);
        if (spin.spin.since == 0)
            continue;
        member->idle_since = spin.spin.since;
        /* A leader that comes straight back writes what the pool's state shares a line with. */
        if (may_spin && !(spin_exceeds(&spin.spin, HAND_OVER_NS) && should_stop_spinning(member)))
            continue;
        if (!rest(member, &spin.spin))
            return 0;
    }
}

static void take_part(struct gang_member *member, uint64_t word)
{
    struct gang *gang = member->gang;
    member->call = gang->call;
    __builtin_prefetch(member->call.arg);
    fp_mode_swap(gang->fp);
    show(member, WORKER_BUSY);
    /* relaxed, both: the leader does not write it until we have arrived, which publishes it. */
    if (LOAD(member->presence, RELAXED) != MEMBER_PRESENT)
        STORE(member->presence, MEMBER_PRESENT, RELAXED);
    barrier_begin_call(member, word);
    member->call.run(member, &member->call);
    show(member, WORKER_IDLE);
    barrier_arrive(member, true);
}

/* At once, or calls that follow each other closely would keep a job waiting for ever. */
static bool leaves_for_job(struct gang_member *member)
{
    return member->recruitment && recruit_has_waiting_job(member->gang->sched) &&
           !may_be_needed(member) && try_to_leave(member);
}

static void serve(struct gang_member *member)
{
    fp_mode own = fp_mode_get();
    for (uint64_t word; (word = await_call(member)) != 0;) {
        take_part(member, word);
        if (leaves_for_job(member))
            break;
    }
    fp_mode_swap(own);
}

/* The leader wakes the workers that it has asked in order, and those who are up help. */
static void wake_other_recruits(struct gang_member *member)
{
    struct gang *gang = member->gang;
    size_t first = member->index * FAN_OUT + 1;
    size_t end = least(first + FAN_OUT, gang->assembling);
    for (size_t index = first; index < end; index++) {
        struct gang_member *other = gang_member_at(gang, index);
        recruit_wake(gang->sched, LOAD(other->worker_number, RELAXED), &other->request);
    }
}

void member_answer(struct request_for_worker *request, bool is_accepted)
{
    struct gang_member *member = CONTAINER_OF(request, struct gang_member, request);
    struct gang *gang = member->gang;
    if (is_accepted) {
        wake_other_recruits(member);
        member->recruitment = recruit_own(gang->sched);
        patience_learn(&member->between_calls, gang, member->idle_since,
                       LOAD(gang->woken_at, RELAXED)); /* relaxed: a hint */
        member->idle_since = 0;
    }
    STORE(member->presence, is_accepted ? MEMBER_HELD : MEMBER_VACANT, SEQ_CST);
    gang_wake(gang, 0);
    if (is_accepted)
        serve(member);
}

void *member_main(void *member)
{
    GUARDED(serve(member));
    return NULL;
}
