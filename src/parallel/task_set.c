#include "parallel/task_set.h"

#include "os/guard.h"
#include "sched/span.h"
#include "sched/steal/join.h"
#include "sync/spin.h"

/* A participant whose deque has grown beyond this is not kept for the next group. */
#define KEPT_DEQUE_BYTES ((size_t)64 << 10)

/* With one, a deque would have no slots whenever its tasks reached the end of it. */
#define FIXED_DEQUE_CHUNKS 2

/* --- Participants --- */

static struct participant *next_participant(struct participant *participant)
{
    /* seq_cst: pairs with add_participant(). The look after a withdrawal must miss no participant
     * (T1). */
    return LOAD(participant->next, SEQ_CST);
}

static struct participant *take_vacant(struct task_set *set)
{
    struct participant *each = LOAD(set->vacancies, RELAXED) > 0 ? &set->owners_participant : NULL;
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
    made->set = set;
    made->place = NULL;
    STORE(made->taken, true, RELAXED); /* relaxed, twice: the exchange publishes them */
    struct participant *first = next_participant(&set->owners_participant);
    do
        STORE(made->next, first, RELAXED);
    while (!CAS(set->owners_participant.next, first, made, SEQ_CST));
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
        STORE(participant->set->has_grown, true, RELAXED);
    FETCH_ADD(participant->set->vacancies, 1, RELAXED);
    STORE(participant->taken, false, RELEASE);
}

void task_set_borrow(struct task_set *set, void (*use)(struct participant *, void *), void *arg)
{
    struct participant *participant = take_participant(set);
    if (participant) {
        use(participant, arg);
        give_participant_up(participant);
        return;
    }
    /* It is on no list, so its sweeps must start from one that is. */
    struct participant slotless = {.set = set, .place = &set->owners_participant};
    deque_fix(&slotless.deque, 0);
    deque_attach(&slotless.deque, &slotless.port);
    use(&slotless, arg);
}

/* --- Pushing --- */

void task_set_advertise(struct task_set *set)
{
    GUARDED(team_advertise(set->owned.team));
    task_set_unpark(set);
}

void participant_finish_push(struct participant *participant)
{
    deque_finish_push(&participant->deque);
    deque_allow_batches(&participant->deque);
    task_set_advertise(participant->set);
}

static void slot_set_node(slot *task, struct node *node)
{
    memcpy(task->payload, &node, sizeof(struct node *));
    task->run = NULL;
}

static void overflow(struct task_set *set, struct node *const *nodes, size_t count)
{
    for (size_t i = 1; i < count; i++)
        nodes[i]->next = nodes[i - 1];
    /* seq_cst: pairs with take_overflow(), and with any_has_tasks() (T1). The load only guesses. */
    struct node *first = LOAD(set->overflow, RELAXED);
    do
        nodes[0]->next = first;
    while (!CAS(set->overflow, first, nodes[count - 1], SEQ_CST));
    task_set_advertise(set);
}

void participant_push_nodes(struct participant *participant, struct node *const *nodes,
                            size_t count)
{
    while (count > 0) {
        slot *first = participant_next_slot(participant);
        size_t fitting = first ? least(count, slots_left_in_chunk(first)) : 0;
        if (fitting == 0) {
            overflow(participant->set, nodes, count);
            return;
        }
        for (size_t i = 0; i < fitting; i++)
            slot_set_node(&first[i], nodes[i]);
        participant_push(participant, &first[fitting - 1]);
        nodes += fitting;
        count -= fitting;
    }
}

/* --- Stealing --- */

/* Take a batch of nodes off the overflow list. Returns how many. */
static size_t take_overflow(struct task_set *set, slot *batch, size_t most)
{
    /* acquire and release: pair with each other, so that the last taker has read its links. */
    if (EXCHANGE(set->is_taking_overflow, true, ACQUIRE))
        return 0;
    size_t count;
    struct node *rest;
    struct node *first = LOAD(set->overflow, SEQ_CST); /* seq_cst, both: pair with overflow() */
    do
        for (count = 0, rest = first; rest && count < most; rest = rest->next)
            slot_set_node(&batch[count++], rest);
    while (!CAS(set->overflow, first, rest, SEQ_CST));
    STORE(set->is_taking_overflow, false, RELEASE);
    return count;
}

/* The first goes into `copy`, and the rest into our own deque, which has slots for them. */
static bool keep_batch(struct participant *own, const slot *batch, size_t count, slot *copy)
{
    if (count == 0)
        return false;
    slot_copy_task(copy, &batch[0]);
    /* Nodes are offered together, as others may be waiting for them. Of plain tasks only the first
     * is, so that the rest are quick to pop. */
    bool are_nodes = slot_node(copy) != NULL;
    slot *task = count > 1 ? participant_next_slot(own) : NULL;
    for (; --count > 0; task++) {
        slot_copy_task(task, &batch[count]);
        if (!are_nodes || count == 1)
            participant_push(own, task);
    }
    return true;
}

/* How many tasks it could take and keep. */
static size_t batch_size(struct participant *own)
{
    slot *next = participant_next_slot(own);
    return least(STEAL_BATCH, next ? 1 + slots_left_in_chunk(next) : 1);
}

static bool steal_batch(struct participant *own, struct participant *victim,
                        const struct peek *oldest, slot *copy)
{
    slot batch[STEAL_BATCH];
    size_t most = oldest->end - oldest->index > 2 ? batch_size(own) : 1;
    return keep_batch(own, batch, deque_steal_copies(&victim->deque, oldest, batch, most), copy);
}

static bool has_overflow(struct task_set *set)
{
    return LOAD(set->overflow, SEQ_CST) != NULL; /* seq_cst: pairs with overflow() (T1) */
}

static bool steal_overflow(struct participant *own, slot *copy)
{
    slot batch[STEAL_BATCH];
    return keep_batch(own, batch, take_overflow(own->set, batch, batch_size(own)), copy);
}

enum sweep_result {
    ALL_QUIET,
    MAY_HAVE_TASKS,
    STOLEN
};

static struct participant *next_in_circle(struct task_set *set, struct participant *participant)
{
    struct participant *next = next_participant(participant);
    return next ? next : &set->owners_participant;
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

static bool any_has_tasks(struct task_set *set)
{
    struct peek oldest;
    struct participant *each = &set->owners_participant;
    while (each && deque_peek(&each->deque, &oldest) == DEQUE_QUIET)
        each = next_participant(each);
    return each || has_overflow(set);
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
    struct task_set *set = own->set;
    enum sweep_result result = ALL_QUIET;
    if (gap_random() % sched_width(task_set_sched(set)) < OWNERS_CROWD)
        result = probe(own, &set->owners_participant, copy, &(uint64_t){0});
    struct participant *start = own->place ? own->place : own;
    own->place = start;
    for (unsigned probes = 0;
         result != STOLEN && (result == ALL_QUIET || probes < PROBES_PER_PASS * 2); probes++) {
        own->place = next_in_circle(set, own->place);
        if (own->place == &set->owners_participant)
            *obstacles = (struct obstacles){.in_last_circle = obstacles->in_this_circle};
        enum sweep_result found = own->place == own
                                      ? ALL_QUIET
                                      : probe(own, own->place, copy, &obstacles->in_this_circle);
        result = found > result ? found : result;
        if (own->place == start || (result == ALL_QUIET && !team_is_wanted(set->owned.team)))
            break;
    }
    return result;
}

static enum sweep_result look_around(struct participant *own, slot *copy,
                                     struct obstacles *obstacles)
{
    enum sweep_result result = sweep(own, copy, obstacles);
    if (result == STOLEN || !has_overflow(own->set))
        return result;
    if (steal_overflow(own, copy))
        return STOLEN;
    obstacles->in_last_circle = (uintptr_t)LOAD(own->set->overflow, RELAXED); /* relaxed: a hint */
    return MAY_HAVE_TASKS;
}

bool participant_steal(struct participant *own, slot *copy, bool may_leave)
{
    struct team *team = own->set->owned.team;
    struct stall stall = {0};
    struct gap gap = {0};
    struct obstacles obstacles = {0};
    do {
        enum sweep_result result = look_around(own, copy, &obstacles);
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
            if (!any_has_tasks(own->set))
                return false;
            task_set_advertise(own->set);
        }
    } while (!may_leave || !team_is_called_away(team));
    return false;
}

bool participant_steal_offered(struct participant *own, slot *copy)
{
    struct participant *start = own->place ? own->place : own;
    own->place = start;
    do {
        own->place = next_in_circle(own->set, own->place);
        struct peek oldest;
        if (own->place != own && deque_peek(&own->place->deque, &oldest) == DEQUE_OFFERS &&
            deque_steal_copies(&own->place->deque, &oldest, copy, 1))
            return true;
    } while (own->place != start);
    return false;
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
    struct participant *own = &set->owners_participant;
    own->set = set;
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
        set->work(&set->owners_participant);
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
    struct participant *used = next_participant(&set->owners_participant);
    if (!used || LOAD(set->has_grown, RELAXED))
        return;
    used->kept.dispose = free_kept;
    if (team_keep(set->owned.team, &used->kept))
        STORE(set->owners_participant.next, NULL, RELAXED);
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
    struct participant *each = EXCHANGE(set->owners_participant.next, NULL, RELAXED);
    for (struct participant *next; each; each = next, count++) {
        next = next_participant(each);
        set_aside(set, each);
    }
    STORE(set->vacancies, 0, RELAXED);
    if (set->is_fixed)
        return;
    for (; count < threads && (each = memory_lines(sizeof *each)); count++)
        set_aside(set, each);
    deque_fix(&set->owners_participant.deque, FIXED_DEQUE_CHUNKS);
    set->is_fixed = true;
}

void task_set_destroy(struct task_set *set)
{
    free_participants(next_participant(&set->owners_participant));
    free_participants(LOAD(set->inherited, RELAXED));
    deque_destroy(&set->owners_participant.deque);
}
