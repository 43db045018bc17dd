#include "parallel/task_set.h"

#include "os/guard.h"
#include "os/inlining.h"
#include "sched/span.h"
#include "sched/steal/join.h"

/* A participant whose deque has grown beyond this is not kept for the next group. */
#define KEPT_DEQUE_BYTES ((size_t)64 << 10)

/* With one, a deque would have no slots whenever its tasks reached the end of it. */
#define FIXED_DEQUE_CHUNKS 2

/* --- The team's signal --- */

void task_set_advertise(struct task_set *set)
{
    GUARDED(team_advertise(set->owned.team));
    task_set_unpark(set);
}

static void advertise(struct participant *own)
{
    task_set_advertise(task_set_of(own));
}

static void withdraw(struct participant *own)
{
    team_withdraw(task_set_of(own)->owned.team);
}

static bool is_wanted(struct participant *own)
{
    return team_is_wanted(task_set_of(own)->owned.team);
}

static size_t width(struct participant *own)
{
    return sched_width(task_set_sched(task_set_of(own)));
}

static const struct help_signal team_signal = {advertise, withdraw, is_wanted, width};

static bool is_called_away(struct participant *own)
{
    return team_is_called_away(task_set_of(own)->owned.team);
}

const struct steal_rule until_called_away = {.must_leave = is_called_away};
const struct steal_rule until_quiet = {0};

/* --- Participants --- */

static struct participant *take_vacant(struct task_set *set)
{
    struct participant *each = LOAD(set->vacancies, RELAXED) > 0 ? &set->circle.first : NULL;
    /* acquire: pairs with give_participant_up(), for the owner's end of the deque. */
    while (each && (LOAD(each->taken, RELAXED) || EXCHANGE(each->taken, true, ACQUIRE)))
        each = next_participant(each);
    if (each)
        FETCH_SUB(set->vacancies, 1, RELAXED);
    return each;
}

static struct participant *add_participant(struct task_set *set)
{
    struct participant *made = LOAD(set->inherited, RELAXED);
    while (made && !CAS(set->inherited, made, LOAD(made->next, RELAXED), RELAXED))
        continue;
    if (!made && !set->is_fixed)
        made = memory_lines(sizeof *made);
    if (!made)
        return NULL;
    STORE(made->taken, true, RELAXED); /* relaxed: joining publishes it */
    circle_add(&set->circle, made);
    return made;
}

/* NULL if none can be had. */
static struct participant *take_participant(struct task_set *set)
{
    struct participant *participant = take_vacant(set);
    if (!participant)
        participant = add_participant(set);
    if (participant)
        deque_attach(&participant->deque, &participant->port);
    return participant;
}

static void give_participant_up(struct participant *participant)
{
    deque_detach(&participant->deque);
    if (deque_bytes(&participant->deque) > KEPT_DEQUE_BYTES)
        STORE(task_set_of(participant)->has_grown, true, RELAXED);
    FETCH_ADD(task_set_of(participant)->vacancies, 1, RELAXED);
    STORE(participant->taken, false, RELEASE);
}

NOT_INLINED void task_set_borrow(struct task_set *set, void (*use)(struct participant *, void *),
                                 void *arg)
{
    struct participant *participant = take_participant(set);
    if (participant) {
        use(participant, arg);
        give_participant_up(participant);
        return;
    }
    /* It is on no list, so its sweeps must start from one that is. */
    struct participant slotless = {.circle = &set->circle, .place = &set->circle.first};
    deque_fix(&slotless.deque, 0);
    deque_attach(&slotless.deque, &slotless.port);
    use(&slotless, arg);
}

/* --- The team --- */

static void call_work(struct participant *participant, void *set)
{
    ((struct task_set *)set)->work(participant);
}

static void help(void *set)
{
    task_set_borrow(set, call_work, set);
}

struct parking_condition {
    struct task_set *set;
    bool (*is_over)(void *);
    void *arg;
};

static bool may_go_on(void *arg, struct parker *parker)
{
    struct parking_condition *condition = arg;
    parkers_register(&condition->set->parkers, parker);
    return condition->is_over(condition->arg) || team_is_wanted(condition->set->owned.team);
}

void task_set_park(struct task_set *set, bool (*is_over)(void *), void *arg, int64_t deadline)
{
    struct sched *sched = task_set_sched(set);
    struct timeout timeout = {deadline, sched_spin_ns(sched), false};
    park_in_join(sched, may_go_on, &(struct parking_condition){set, is_over, arg}, timeout);
}

bool task_set_open(struct task_set *set, struct sched *sched, const char *name,
                   void (*work)(struct participant *), struct failure_sink sink)
{
    struct team *opened = team_open(sched, name, SKUA_MAX_THREADS, help, set);
    if (!opened)
        return false;
    team_delay(opened, HAND_OVER_NS);
    set->owned = (struct owned_team){0};
    owned_team_init(&set->owned, opened, NEVER, sink);
    set->work = work;
    set->number = span_is_recording() ? (uint64_t)clock_now() : set->number + 1;
    struct participant *own = &set->circle.first;
    set->circle.signal = &team_signal;
    own->circle = &set->circle;
    own->place = NULL;
    STORE(own->taken, true, RELAXED); /* relaxed: not shared yet */
    deque_attach(&own->deque, &own->port);
    return true;
}

void task_set_finish(struct task_set *set)
{
    struct span span = span_begin(task_set_sched(set), ACTIVITY_TEAM, 0);
    do {
        struct sealed_frame turn;
        team_begin_turn(set->owned.team, &turn);
        set->work(&set->circle.first);
        team_end_turn(set->owned.team, &turn);
    } while (!join_team(set->owned.team, NEVER));
    span_end_named(span, team_name(set->owned.team));
}

/* --- Its memory, while it has no member. relaxed throughout. --- */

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

void task_set_inherit(struct task_set *set)
{
    struct retired *kept = team_take_kept(set->owned.team);
    STORE(set->inherited, kept ? CONTAINER_OF(kept, struct participant, kept) : NULL, RELAXED);
}

void task_set_bequeath(struct task_set *set)
{
    struct participant *used = next_participant(&set->circle.first);
    if (!used || LOAD(set->has_grown, RELAXED))
        return;
    used->kept.dispose = free_kept;
    if (team_keep(set->owned.team, &used->kept))
        STORE(set->circle.first.next, NULL, RELAXED);
}

static void set_aside(struct task_set *set, struct participant *participant)
{
    if (!set->is_fixed)
        deque_fix(&participant->deque, FIXED_DEQUE_CHUNKS);
    STORE(participant->next, LOAD(set->inherited, RELAXED), RELAXED);
    STORE(set->inherited, participant, RELAXED);
}

void task_set_fix(struct task_set *set, size_t threads)
{
    size_t count = 1;
    struct participant *each = EXCHANGE(set->circle.first.next, NULL, RELAXED);
    for (struct participant *next; each; each = next, count++) {
        next = next_participant(each);
        set_aside(set, each);
    }
    STORE(set->vacancies, 0, RELAXED);
    if (set->is_fixed)
        return;
    for (; count < threads && (each = memory_lines(sizeof *each)); count++)
        set_aside(set, each);
    deque_fix(&set->circle.first.deque, FIXED_DEQUE_CHUNKS);
    set->is_fixed = true;
}

void task_set_destroy(struct task_set *set)
{
    free_participants(next_participant(&set->circle.first));
    free_participants(LOAD(set->inherited, RELAXED));
    deque_destroy(&set->circle.first.deque);
}
