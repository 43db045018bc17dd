/* participant.h: a circle of deques whose tasks nobody syncs, and stealing among them.
 *
 * A task lies in its slot by value, or else the slot points to a node that is ready. A node has
 * been accepted, so it cannot be refused: if no slot can be had, it goes on the overflow list.
 *
 * The circle does not know who its threads are, or how they sleep. It only keeps a signal that help
 * is wanted, which is a team's (T1) or a gang's (GA4).
 */
#pragma once

#include "deque/deque.h"
#include "os/memory.h"
#include "sync/join_counter.h"

/* A task that others precede or follow: see node.h. */
struct node {
    ATOMIC(struct edge *) successors;
    struct node *next; /* on whichever list holds it */
    struct join_counter predecessors;
};

/* Participants are added and never removed, and only their holders look at other participants, so
 * they need no read section. A participant that is given up keeps its tasks for thieves or its next
 * holder. */
struct participant {
    struct deque deque;
    CACHE_ALIGNED skua_port_ port;
    struct circle *circle;
    struct participant *place; /* that its sweeps have got to; NULL at first */
    CACHE_ALIGNED ATOMIC(bool) taken;
    ATOMIC(struct participant *) next;
    struct retired kept; /* for the list that it begins, between two groups */
};

/* The first three are seq_cst. */
struct help_signal {
    void (*advertise)(struct participant *own);
    void (*withdraw)(struct participant *own);
    bool (*is_wanted)(struct participant *own);
    size_t (*width)(struct participant *own); /* how many threads may be stealing */
};

/* Ready when zeroed, but for its signal. */
struct circle {
    struct participant first;
    CACHE_ALIGNED ATOMIC(struct node *) overflow;
    ATOMIC(bool) is_taking_overflow; /* one thread at a time, so there is no ABA */
    const struct help_signal *signal;
};

/* What a thief may take, and for how long it tries. Any function may be NULL. */
struct steal_rule {
    bool (*must_leave)(struct participant *own);
    /* For a circle that has only nodes. The node may have been taken and reused meanwhile, in which
     * case the answer does not matter. */
    bool (*may_take)(struct participant *own, const struct node *node);
    /* The answer holds for that node alone. Such a thief takes no batch, and never withdraws. */
    bool is_choosy;
    /* Whether a choosy thief that may take the one could take the other. A batch that is not all
     * alike keeps its order, or it could bury a node under one that its waiter may not take. */
    bool (*are_alike)(const struct node *one, const struct node *other);
};

void circle_add(struct circle *circle, struct participant *participant);

static inline struct participant *next_participant(struct participant *participant)
{
    /* seq_cst: pairs with circle_add(). The look after a withdrawal must miss no participant. */
    return LOAD(participant->next, SEQ_CST);
}

static inline bool circle_has_overflow(struct circle *circle)
{
    return LOAD(circle->overflow, SEQ_CST) != NULL; /* seq_cst: pairs with participant_overflow() */
}

/* Put nodes on the overflow list, and advertise them. Any thread may, in `participant`'s name. */
void participant_overflow(struct participant *participant, struct node *const *nodes, size_t count);

/* --- A participant's holder --- */

/* The slot to fill for participant_push(). NULL if none can be had. */
static inline slot *participant_next_slot(struct participant *participant)
{
    /* relaxed: only the participant's holder writes the cursor. */
    slot *task = LOAD(participant->port.cursor, RELAXED);
    return task ? task : deque_find_slot(&participant->deque);
}

void participant_finish_push(struct participant *participant) PRIVATE_API(participant_finish_push);

/* Push the slots from the next one up to `task`, which is in the same chunk. */
static inline void participant_push(struct participant *participant, slot *task)
{
    if (!skua_port_push_(&participant->port, task + 1))
        participant_finish_push(participant);
}

void participant_push_nodes(struct participant *participant, struct node *const *nodes,
                            size_t count);

static inline void participant_push_node(struct participant *participant, struct node *node)
{
    participant_push_nodes(participant, &node, 1);
}

/* A thief that has a rule reads this word before it has the slot. relaxed: its steal then fails
 * unless the word was published with the slot. */
typedef struct node *__attribute__((may_alias)) node_in_slot;

static inline void slot_set_node(slot *task, struct node *node)
{
    STORE(*(node_in_slot *)(void *)task->payload, node, RELAXED);
    task->run = NULL;
}

static inline struct node *slot_known_node(const slot *task)
{
    return LOAD(*(const node_in_slot *)(const void *)task->payload, RELAXED);
}

/* NULL if the slot holds a task by value. */
static inline struct node *slot_node(const slot *task)
{
    return task->run ? NULL : slot_known_node(task);
}

static inline bool participant_pop(struct participant *participant, slot *copy)
{
    return deque_pop_copy(&participant->deque, copy);
}

/* False once every participant is quiet, so that the next push will advertise; or has nothing that
 * `rule` allows; or once that says to leave. */
bool participant_steal(struct participant *own, slot *copy, const struct steal_rule *rule);

/* Whether participant_steal() is worth a call, for a choosy thief. It loads with seq_cst. */
bool participant_sees_task(struct participant *own, const struct steal_rule *rule);

/* Take those nodes off the overflow list that `is_picked`, but for the newest, and return them as a
 * list. It takes none while another thread is taking any. */
struct node *participant_sift_overflow(struct participant *own,
                                       bool (*is_picked)(const struct node *node));

/* Steal one task that is on offer, without waiting or asking for any. */
bool participant_steal_offered(struct participant *own, slot *copy);
