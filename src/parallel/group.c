#include "parallel/group.h"

#include "os/guard.h"
#include "sched/span.h"
#include "sched/steal/join.h"
#include "sync/spin.h"

#include <assert.h>
#include <string.h>

#define COPIED_BYTES 32

/* A participant whose deque has grown beyond this is not kept for the next group. */
#define KEPT_DEQUE_BYTES ((size_t)64 << 10)

/* The payload of a slot. The task's function takes the place of the slot's `run`. */
struct argument {
    union {
        unsigned char bytes[COPIED_BYTES];
        void *pointer;
    };
    enum {
        IN_BYTES,
        BORROWED,
        ALLOCATED
    } place;
};

_Static_assert(sizeof(struct argument) <= SKUA_TASK_BYTES, "an argument must fit in a slot");

/* Participants are added and never removed, and only the team's members look at other participants,
 * so they need no read section. A participant that is given up keeps its tasks for thieves or its
 * next holder. */
struct participant {
    struct deque deque;
    CACHE_ALIGNED skua_port_ port;
    skua_group *group;
    struct participant *place; /* that its sweeps have got to; NULL at first */
    CACHE_ALIGNED ATOMIC(bool) taken;
    ATOMIC(struct participant *) next;
    struct retired kept; /* for the list that it begins, between two groups */
};

struct skua_group {
    struct participant owners_participant;  /* the first, and always taken */
    CACHE_ALIGNED ATOMIC(size_t) vacancies; /* participants given up. relaxed: it saves a walk */
    /* Of the owner's last group. Freeing them would keep it busy while the workers fall asleep.
     * They are only ever taken, so there is no ABA. relaxed: the team publishes them. */
    ATOMIC(struct participant *) inherited;
    ATOMIC(bool) has_grown; /* a deque has. relaxed: as for the results */
    CACHE_ALIGNED struct owned_team owned;
    void (*release)(void *arg);
    skua_job failed_task; /* written by whoever makes the outcome SKUA_FAILED */
};

/* Of the innermost group that this thread is helping. */
static THREAD_LOCAL struct participant *own_participant;

static struct participant *next_participant(struct participant *participant)
{
    /* seq_cst: pairs with add_participant(). The look after a withdrawal must miss no participant
     * (T1). */
    return LOAD(participant->next, SEQ_CST);
}

static struct participant *take_vacant(skua_group *group)
{
    struct participant *each =
        LOAD(group->vacancies, RELAXED) > 0 ? &group->owners_participant : NULL;
    /* acquire: pairs with give_participant_up(), for the owner's end of the deque. */
    while (each && (LOAD(each->taken, RELAXED) || EXCHANGE(each->taken, true, ACQUIRE)))
        each = next_participant(each);
    if (each)
        FETCH_SUB(group->vacancies, 1, RELAXED);
    return each;
}

static struct participant *add_participant(skua_group *group)
{
    struct participant *made = LOAD(group->inherited, RELAXED);
    while (made && !CAS(group->inherited, made, LOAD(made->next, RELAXED), RELAXED))
        continue;
    if (!made)
        made = memory_lines(sizeof *made);
    if (!made)
        return NULL;
    made->group = group;
    made->place = NULL;
    STORE(made->taken, true, RELAXED); /* relaxed, twice: the exchange publishes them */
    struct participant *first = next_participant(&group->owners_participant);
    do
        STORE(made->next, first, RELAXED);
    while (!CAS(group->owners_participant.next, first, made, SEQ_CST));
    return made;
}

/* NULL if memory has run out. */
static struct participant *take_participant(skua_group *group)
{
    struct participant *participant = take_vacant(group);
    if (!participant)
        participant = add_participant(group);
    if (participant)
        deque_attach(&participant->deque, &participant->port);
    return participant;
}

static void give_participant_up(struct participant *participant)
{
    deque_detach(&participant->deque);
    if (deque_bytes(&participant->deque) > KEPT_DEQUE_BYTES)
        STORE(participant->group->has_grown, true, RELAXED);
    FETCH_ADD(participant->group->vacancies, 1, RELAXED);
    STORE(participant->taken, false, RELEASE);
}

static void run_task(skua_group *group, job_fn fn, void *arg, bool is_copy)
{
    int code = stop_is_own_raised(&group->owned.stop_scope.stop) ? 0 : fn(arg);
    if (code != 0 && owned_team_end(&group->owned, SKUA_FAILED, code))
        group->failed_task = (skua_job){.fn = fn, .arg = is_copy ? NULL : arg};
    if (group->release)
        group->release(arg);
}

static void run_copy(skua_group *group, slot *copy)
{
    struct argument *argument = (struct argument *)(void *)copy->payload;
    job_fn fn = (job_fn)(void (*)(void))copy->run;
    run_task(group, fn, argument->place == IN_BYTES ? argument->bytes : argument->pointer,
             argument->place != BORROWED);
    if (argument->place == ALLOCATED)
        free(argument->pointer);
}

/* The slot to fill for push(). NULL if memory has run out. */
static slot *next_slot(struct participant *participant)
{
    /* relaxed: only the participant's holder writes the cursor. */
    slot *task = LOAD(participant->port.cursor, RELAXED);
    return task ? task : deque_find_slot(&participant->deque);
}

static void push(struct participant *participant, slot *task)
{
    if (!skua_port_push_(&participant->port, task + 1)) {
        deque_finish_push(&participant->deque);
        deque_allow_batches(&participant->deque);
        GUARDED(team_advertise(participant->group->owned.team));
    }
}

/* Steal a task into `copy`, and any more of a batch into our own deque. */
static bool steal_batch(struct participant *own, struct participant *victim,
                        const struct peek *oldest, slot *copy)
{
    slot batch[STEAL_BATCH];
    size_t count = deque_steal_copies(&victim->deque, oldest, batch);
    if (count == 0)
        return false;
    slot_copy_task(copy, &batch[0]);
    while (--count > 0) {
        slot *task = next_slot(own);
        if (!task) {
            run_copy(own->group, &batch[count]);
            continue;
        }
        slot_copy_task(task, &batch[count]);
        push(own, task);
    }
    return true;
}

enum sweep_result {
    ALL_QUIET,
    MAY_HAVE_TASKS,
    STOLEN
};

static struct participant *next_in_circle(skua_group *group, struct participant *participant)
{
    struct participant *next = next_participant(participant);
    return next ? next : &group->owners_participant;
}

static enum sweep_result probe(struct participant *own, struct participant *victim, slot *copy,
                               uint64_t *obstacle)
{
    struct peek oldest;
    enum deque_view view = deque_peek(&victim->deque, &oldest);
    if (view == DEQUE_OFFERS && steal_batch(own, victim, &oldest, copy))
        return STOLEN;
    if (view == DEQUE_HIDING)
        *obstacle += deque_demand(&victim->deque, clock_now(), OWNER_TIMEOUT);
    return view == DEQUE_QUIET ? ALL_QUIET : MAY_HAVE_TASKS;
}

static bool any_has_tasks(skua_group *group)
{
    struct peek oldest;
    struct participant *each = &group->owners_participant;
    while (each && deque_peek(&each->deque, &oldest) == DEQUE_QUIET)
        each = next_participant(each);
    return each != NULL;
}

/* What holds a thief up, for stall_note(). A sweep sees only a part, so it is summed by circles. */
struct obstacles {
    uint64_t in_this_circle;
    uint64_t in_last_circle;
};

/* Probe the owner as a rule, and then the others from its `place` on, until a few have had tasks
 * that could not be had. ALL_QUIET only after a whole circle. */
static enum sweep_result sweep(struct participant *own, slot *copy, struct obstacles *obstacles)
{
    skua_group *group = own->group;
    enum sweep_result result = ALL_QUIET;
    if (gap_random() % sched_width(team_sched(group->owned.team)) < OWNERS_CROWD)
        result = probe(own, &group->owners_participant, copy, &(uint64_t){0});
    struct participant *start = own->place ? own->place : own;
    own->place = start;
    for (unsigned probes = 0;
         result != STOLEN && (result == ALL_QUIET || probes < PROBES_PER_PASS * 2); probes++) {
        own->place = next_in_circle(group, own->place);
        if (own->place == &group->owners_participant)
            *obstacles = (struct obstacles){.in_last_circle = obstacles->in_this_circle};
        enum sweep_result found = own->place == own
                                      ? ALL_QUIET
                                      : probe(own, own->place, copy, &obstacles->in_this_circle);
        result = found > result ? found : result;
        if (own->place == start || (result == ALL_QUIET && !team_is_wanted(group->owned.team)))
            break;
    }
    return result;
}

/* False once every participant is quiet, so that the next spawn will advertise, or if a job calls.
 */
static bool steal_task(struct participant *own, slot *copy)
{
    struct team *team = own->group->owned.team;
    struct stall stall = {0};
    struct gap gap = {0};
    struct obstacles obstacles = {0};
    do {
        enum sweep_result result = sweep(own, copy, &obstacles);
        if (result == STOLEN)
            return true;
        if (result == MAY_HAVE_TASKS) {
            struct spin spin = spin_begin();
            spin_for(&spin, gap_after_race(&gap, sched_width(team_sched(team))));
            stall_note(&stall, obstacles.in_last_circle, spin.now);
        } else if (!team_is_wanted(team)) {
            return false; /* whoever has withdrawn it is looking (T1) */
        } else {
            team_withdraw(team);
            if (!any_has_tasks(own->group))
                return false;
            team_advertise(team);
        }
    } while (!team_is_called_away(team));
    return false;
}

static void participate(skua_group *group, struct participant *participant)
{
    struct participant *outer = own_participant;
    own_participant = participant;
    slot copy;
    while (deque_pop_copy(&participant->deque, &copy) || steal_task(participant, &copy)) {
        run_copy(group, &copy);
        if (team_is_called_away(group->owned.team))
            break; /* TEAM_WANTED is set, or whoever cleared it sees what we leave (T1) */
    }
    own_participant = outer;
}

static void help(void *work)
{
    skua_group *group = work;
    struct participant *participant;
    for (struct backoff backoff = {0}; !(participant = take_participant(group));
         backoff_wait(&backoff))
        if (!team_is_wanted(group->owned.team) || team_is_called_away(group->owned.team))
            return; /* to leave sooner would only be to join again */
    participate(group, participant);
    give_participant_up(participant);
}

static void free_participants(struct participant *participant)
{
    for (struct participant *next; participant; participant = next) {
        next = next_participant(participant);
        deque_destroy(&participant->deque);
        free(participant);
    }
}

static void free_kept(struct retired *kept)
{
    free_participants(CONTAINER_OF(kept, struct participant, kept));
}

skua_group *group_create(struct sched *sched, void (*release)(void *arg), struct failure_sink sink)
{
    skua_group *group = memory_lines(sizeof *group);
    struct team *team = group ? team_open(sched, SKUA_MAX_THREADS, help, group) : NULL;
    if (!team) {
        free(group);
        return NULL;
    }
    team_delay(team, HAND_OVER_NS);
    owned_team_init(&group->owned, team, NEVER, sink);
    group->release = release;
    struct retired *kept = team_take_kept(team);
    STORE(group->inherited, kept ? CONTAINER_OF(kept, struct participant, kept) : NULL, RELAXED);
    group->owners_participant.group = group;
    STORE(group->owners_participant.taken, true, RELAXED); /* relaxed: not shared yet */
    deque_attach(&group->owners_participant.deque, &group->owners_participant.port);
    return group;
}

/* False if memory has run out. */
static bool push_task(struct participant *participant, job_fn fn, void *arg, size_t size)
{
    slot *task = next_slot(participant);
    if (!task)
        return false;

    struct argument *argument = (struct argument *)(void *)task->payload;
    argument->place = size == 0 ? BORROWED : size <= COPIED_BYTES ? IN_BYTES : ALLOCATED;
    argument->pointer = argument->place == ALLOCATED ? malloc(size) : arg;
    if (size > 0 && !argument->pointer)
        return false;
    if (size > 0)
        memcpy(argument->place == IN_BYTES ? argument->bytes : argument->pointer, arg, size);
    task->run = (void (*)(void *))(void (*)(void))fn;
    push(participant, task);
    return true;
}

/* For want of memory. */
static void run_at_once(skua_group *group, job_fn fn, void *arg, size_t size)
{
    bool owner_enters = owned_team_is_callers(&group->owned) && !group->owned.is_in_call;
    if (owner_enters)
        group->owned.is_in_call = true;
    struct environment own = env_swap(team_environment(group->owned.team));
    run_task(group, fn, arg, size > 0);
    env_swap(own);
    if (owner_enters)
        group->owned.is_in_call = false;
}

void skua_group_spawn(skua_group *group, int (*fn)(void *arg), void *arg, size_t size)
{
    assert(group && fn && "skua_group_spawn: group or fn is NULL");
    if (owned_team_is_inherited(&group->owned)) {
        if (group->release)
            GUARDED(group->release(arg));
        return;
    }
    struct participant *participant =
        own_participant && own_participant->group == group ? own_participant : NULL;
    if (!participant && owned_team_is_callers(&group->owned))
        participant = &group->owners_participant;
    struct participant *borrowed = participant ? NULL : take_participant(group);

    bool pushed =
        (participant || borrowed) && push_task(participant ? participant : borrowed, fn, arg, size);
    if (borrowed)
        give_participant_up(borrowed);
    if (!pushed)
        GUARDED(run_at_once(group, fn, arg, size));
}

void skua_group_cancel(skua_group *group)
{
    if (group && !owned_team_is_inherited(&group->owned))
        owned_team_end(&group->owned, SKUA_CANCELLED, 0);
}

static void work_until_finished(skua_group *group)
{
    struct span span = span_begin(team_sched(group->owned.team), ACTIVITY_TEAM, 0);
    do {
        struct sealed_frame turn;
        team_begin_turn(group->owned.team, &turn);
        participate(group, &group->owners_participant);
        team_end_turn(group->owned.team, &turn);
    } while (!join_team(group->owned.team, NEVER));
    span_end(span);
}

/* Run and await the tasks that are left. SKUA_OK, or why the caller may not. */
static skua_status finish(skua_group *group)
{
    skua_status status = owned_team_begin_call(&group->owned);
    if (status == SKUA_OK) {
        GUARDED(work_until_finished(group));
        group->owned.is_in_call = false;
    }
    return status;
}

skua_status skua_group_wait(skua_group *group, int *code)
{
    if (code)
        *code = 0;
    skua_status status = group ? finish(group) : SKUA_INVALID;
    return status == SKUA_OK ? owned_team_read_outcome(&group->owned, code) : status;
}

static void destroy(skua_group *group)
{
    skua_status status = finish(group);
    assert(status == SKUA_OK &&
           "skua_group_destroy: only the creator may, and not from inside the group");
    (void)status;
    struct participant *used = next_participant(&group->owners_participant);
    if (used)
        used->kept.dispose = free_kept;
    if (used && (LOAD(group->has_grown, RELAXED) || !team_keep(group->owned.team, &used->kept)))
        free_participants(used);
    owned_team_close(&group->owned, &group->failed_task);
    free_participants(LOAD(group->inherited, RELAXED));
    deque_destroy(&group->owners_participant.deque);
    free(group);
}

void skua_group_destroy(skua_group *group)
{
    if (group && !owned_team_is_inherited(&group->owned))
        GUARDED(destroy(group));
}
