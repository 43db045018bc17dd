#include "parallel/participant.h"

#include "sync/spin.h"

void circle_add(struct circle *circle, struct participant *participant)
{
    participant->circle = circle;
    participant->place = NULL;
    struct participant *second = next_participant(&circle->first);
    do
        STORE(participant->next, second, RELAXED); /* relaxed: the exchange publishes it */
    while (!CAS(circle->first.next, second, participant, SEQ_CST));
}

static void advertise(struct participant *own)
{
    own->circle->signal->advertise(own);
}

/* --- Pushing --- */

void participant_finish_push(struct participant *participant)
{
    deque_finish_push(&participant->deque);
    deque_allow_batches(&participant->deque);
    advertise(participant);
}

void participant_overflow(struct participant *participant, struct node *const *nodes, size_t count)
{
    struct circle *circle = participant->circle;
    for (size_t i = 1; i < count; i++)
        nodes[i]->next = nodes[i - 1];
    /* seq_cst: pairs with take_overflow(), and with any_has_tasks() (T1). The load only guesses. */
    struct node *first = LOAD(circle->overflow, RELAXED);
    do
        nodes[0]->next = first;
    while (!CAS(circle->overflow, first, nodes[count - 1], SEQ_CST));
    advertise(participant);
}

void participant_push_nodes(struct participant *participant, struct node *const *nodes,
                            size_t count)
{
    while (count > 0) {
        slot *first = participant_next_slot(participant);
        size_t fitting = first ? least(count, slots_left_in_chunk(first)) : 0;
        if (fitting == 0) {
            participant_overflow(participant, nodes, count);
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

static bool allows(const struct steal_rule *rule, struct participant *own, const struct node *node)
{
    return !rule->may_take || rule->may_take(own, node);
}

static bool are_alike(const struct steal_rule *rule, const struct node *one,
                      const struct node *other)
{
    return !rule->are_alike || rule->are_alike(one, other);
}

/* acquire and release: pair with each other, so that the last taker has read its links. */
static bool begin_taking_overflow(struct circle *circle)
{
    return !EXCHANGE(circle->is_taking_overflow, true, ACQUIRE);
}

static void end_taking_overflow(struct circle *circle)
{
    STORE(circle->is_taking_overflow, false, RELEASE);
}

/* Take a batch of nodes off the overflow list, or with `most` as 0 only count one. It begins with
 * the first that `rule` allows. Returns how many. */
static size_t take_overflow(struct participant *own, const struct steal_rule *rule, slot *batch,
                            size_t most)
{
    /* seq_cst, both: pair with participant_overflow(), which changes no link but the first. */
    struct node *first = LOAD(own->circle->overflow, SEQ_CST);
    for (;;) {
        struct node *before = NULL;
        struct node *rest = first;
        for (; rest && !allows(rule, own, rest); rest = rest->next)
            before = rest;
        if (!rest || most == 0)
            return rest != NULL;
        size_t count = 0;
        for (struct node *head = rest; rest && count < most && are_alike(rule, head, rest);
             rest = rest->next)
            slot_set_node(&batch[count++], rest);
        if (before)
            before->next = rest;
        if (before || CAS(own->circle->overflow, first, rest, SEQ_CST))
            return count;
    }
}

struct node *participant_sift_overflow(struct participant *own,
                                       bool (*is_picked)(const struct node *node))
{
    if (!circle_has_overflow(own->circle) || !begin_taking_overflow(own->circle))
        return NULL;
    struct node *picked = NULL;
    struct node *before = LOAD(own->circle->overflow, SEQ_CST); /* as in take_overflow() */
    for (struct node *node; before && (node = before->next);) {
        if (is_picked(node)) {
            before->next = node->next;
            node->next = picked;
            picked = node;
        } else {
            before = node;
        }
    }
    end_taking_overflow(own->circle);
    return picked;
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
        if (slot_node(&batch[count]))
            slot_set_node(task, slot_node(&batch[count]));
        else
            slot_copy_task(task, &batch[count]);
        if (!are_nodes || count == 1)
            participant_push(own, task);
    }
    return true;
}

/* How many tasks it could take and keep. */
static size_t batch_size(struct participant *own, const struct steal_rule *rule)
{
    if (rule->is_choosy)
        return 1;
    slot *next = participant_next_slot(own);
    return least(STEAL_BATCH, next ? 1 + slots_left_in_chunk(next) : 1);
}

static void reverse_nodes(slot *batch, size_t count)
{
    for (slot *low = batch, *high = batch + count - 1; low < high; low++, high--) {
        struct node *node = slot_known_node(low);
        slot_set_node(low, slot_known_node(high));
        slot_set_node(high, node);
    }
}

static bool steal_batch(struct participant *own, struct participant *victim,
                        const struct peek *oldest, slot *copy, const struct steal_rule *rule)
{
    slot batch[STEAL_BATCH];
    size_t most = oldest->end - oldest->index > 2 ? batch_size(own, rule) : 1;
    size_t count = deque_steal_copies(&victim->deque, oldest, batch, most);
    if (count > 1 && !are_alike(rule, slot_node(&batch[0]), slot_node(&batch[count - 1])))
        reverse_nodes(batch, count); /* as keeping it reverses it again */
    return keep_batch(own, batch, count, copy);
}

enum sweep_result {
    ALL_QUIET,
    MAY_HAVE_TASKS,
    STOLEN
};

static struct participant *next_in_circle(struct circle *circle, struct participant *participant)
{
    struct participant *next = next_participant(participant);
    return next ? next : &circle->first;
}

/* As deque_peek(), but a deque whose oldest task is not for us counts as quiet. */
static enum deque_view peek_for(struct participant *own, struct participant *victim,
                                const struct steal_rule *rule, struct peek *oldest)
{
    enum deque_view view = deque_peek(&victim->deque, oldest);
    if (view != DEQUE_OFFERS || !rule->may_take || !oldest->task)
        return view;
    /* acquire: orders the look at `top`. Under a stale index, the slot could hold anything. */
    struct node *node = LOAD(*(node_in_slot *)(void *)oldest->task->payload, ACQUIRE);
    if (!deque_still_offers(&victim->deque, oldest))
        return DEQUE_CONTENDED;
    return rule->may_take(own, node) ? DEQUE_OFFERS : DEQUE_QUIET;
}

static enum sweep_result probe(struct participant *own, struct participant *victim, slot *copy,
                               const struct steal_rule *rule, uint64_t *obstacle)
{
    struct peek oldest;
    enum deque_view view = peek_for(own, victim, rule, &oldest);
    if (view == DEQUE_OFFERS && steal_batch(own, victim, &oldest, copy, rule))
        return STOLEN;
    if (view == DEQUE_HIDING)
        *obstacle += deque_demand(&victim->deque, clock_now(), OWNER_TIMEOUT);
    return view == DEQUE_QUIET ? ALL_QUIET : MAY_HAVE_TASKS;
}

static bool any_has_tasks(struct circle *circle)
{
    struct peek oldest;
    struct participant *each = &circle->first;
    while (each && deque_peek(&each->deque, &oldest) == DEQUE_QUIET)
        each = next_participant(each);
    return each || circle_has_overflow(circle);
}

/* What holds a thief up, for stall_note(). A sweep sees only a part, so it is summed by circles. */
struct obstacles {
    uint64_t in_this_circle;
    uint64_t in_last_circle;
};

/* Probe the first participant as a rule, and then the others from its `place` on, until a few have
 * had tasks that could not be had. ALL_QUIET only after a whole circle. */
static enum sweep_result sweep(struct participant *own, slot *copy, const struct steal_rule *rule,
                               struct obstacles *obstacles)
{
    struct circle *circle = own->circle;
    enum sweep_result result = ALL_QUIET;
    if (gap_random() % circle->signal->width(own) < OWNERS_CROWD)
        result = probe(own, &circle->first, copy, rule, &(uint64_t){0});
    struct participant *start = own->place ? own->place : own;
    own->place = start;
    for (unsigned probes = 0;
         result != STOLEN && (result == ALL_QUIET || probes < PROBES_PER_PASS * 2); probes++) {
        own->place = next_in_circle(circle, own->place);
        if (own->place == &circle->first)
            *obstacles = (struct obstacles){.in_last_circle = obstacles->in_this_circle};
        enum sweep_result found =
            own->place == own ? ALL_QUIET
                              : probe(own, own->place, copy, rule, &obstacles->in_this_circle);
        result = found > result ? found : result;
        if (own->place == start || (result == ALL_QUIET && !circle->signal->is_wanted(own)))
            break;
    }
    return result;
}

static enum sweep_result look_around(struct participant *own, slot *copy,
                                     const struct steal_rule *rule, struct obstacles *obstacles)
{
    enum sweep_result result = sweep(own, copy, rule, obstacles);
    if (result == STOLEN || !circle_has_overflow(own->circle))
        return result;
    if (begin_taking_overflow(own->circle)) {
        slot batch[STEAL_BATCH];
        size_t count = take_overflow(own, rule, batch, batch_size(own, rule));
        end_taking_overflow(own->circle);
        return keep_batch(own, batch, count, copy) ? STOLEN : result;
    }
    obstacles->in_last_circle =
        (uintptr_t)LOAD(own->circle->overflow, RELAXED); /* relaxed: a hint */
    return MAY_HAVE_TASKS;
}

bool participant_steal(struct participant *own, slot *copy, const struct steal_rule *rule)
{
    const struct help_signal *signal = own->circle->signal;
    struct stall stall = {0};
    struct gap gap = {0};
    struct obstacles obstacles = {0};
    do {
        enum sweep_result result = look_around(own, copy, rule, &obstacles);
        if (result == STOLEN)
            return true;
        if (result == MAY_HAVE_TASKS) {
            struct spin spin = spin_begin();
            spin_for(&spin, gap_after_race(&gap, signal->width(own)));
            stall_note(&stall, obstacles.in_last_circle, spin.now);
        } else if (rule->is_choosy || !signal->is_wanted(own)) {
            return false; /* whoever has withdrawn it is looking (T1) */
        } else {
            signal->withdraw(own);
            if (!any_has_tasks(own->circle))
                return false;
            advertise(own);
        }
    } while (!rule->must_leave || !rule->must_leave(own));
    return false;
}

bool participant_sees_task(struct participant *own, const struct steal_rule *rule)
{
    struct circle *circle = own->circle;
    struct peek oldest;
    for (struct participant *each = &circle->first; each; each = next_participant(each))
        if (each != own && peek_for(own, each, rule, &oldest) != DEQUE_QUIET)
            return true;
    if (!circle_has_overflow(circle))
        return false;
    if (!begin_taking_overflow(circle))
        return true;
    size_t count = take_overflow(own, rule, NULL, 0);
    end_taking_overflow(circle);
    return count > 0;
}

bool participant_steal_offered(struct participant *own, slot *copy)
{
    struct participant *start = own->place ? own->place : own;
    own->place = start;
    do {
        own->place = next_in_circle(own->circle, own->place);
        struct peek oldest;
        if (own->place != own && deque_peek(&own->place->deque, &oldest) == DEQUE_OFFERS &&
            deque_steal_copies(&own->place->deque, &oldest, copy, 1))
            return true;
    } while (own->place != start);
    return false;
}
