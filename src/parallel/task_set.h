/* task_set.h: a team whose work is tasks that nobody syncs, as a group's or a graph's is.
 *
 * They cannot lie in a context's deque, among tasks that come and go in the order of a call stack.
 * So each participant has a deque of its own, which holds only this team's tasks.
 *
 * A task lies in its slot by value, or else the slot points to a node that is ready. A node has
 * been accepted, so it cannot be refused: if no slot can be had, it goes on the overflow list.
 */
#pragma once

#include "parallel/owned_team.h"
#include "sched/park.h"
#include "sync/join_counter.h"

/* A task that others precede or follow: see node.h. */
struct node {
    ATOMIC(struct edge *) successors;
    struct node *next; /* on whichever list holds it */
    struct join_counter predecessors;
};

/* Participants are added and never removed, and only the team's members look at other participants,
 * so they need no read section. A participant that is given up keeps its tasks for thieves or its
 * next holder. */
struct participant {
    struct deque deque;
    CACHE_ALIGNED skua_port_ port;
    struct task_set *set;
    struct participant *place; /* that its sweeps have got to; NULL at first */
    CACHE_ALIGNED ATOMIC(bool) taken;
    ATOMIC(struct participant *) next;
    struct retired kept; /* for the list that it begins, between two groups */
};

struct task_set {
    struct participant owners_participant;  /* the first, and always taken */
    CACHE_ALIGNED ATOMIC(size_t) vacancies; /* participants given up. relaxed: it saves a walk */
    /* From an earlier use. Freeing them would keep the owner busy while the workers fall asleep.
     * They are only ever taken, so there is no ABA. relaxed: the team publishes them. */
    ATOMIC(struct participant *) inherited;
    ATOMIC(bool) has_grown; /* a deque has. relaxed: as for the results */

    CACHE_ALIGNED ATOMIC(struct node *) overflow;
    ATOMIC(bool) is_taking_overflow; /* one thread at a time, so there is no ABA */
    ATOMIC(uint64_t) parkers;        /* in task_set_park() */
    void (*work)(struct participant *participant);
    bool is_fixed;   /* it allocates no more */
    uint64_t number; /* of this use */

    CACHE_ALIGNED struct owned_team owned;
};

/* --- The owner --- */

/* Open a team that is zeroed or has been closed. Its members call work(), which must run tasks
 * until participant_steal() fails or the member is called away. False if memory has run out. */
bool task_set_open(struct task_set *set, struct sched *sched, const char *name,
                   void (*work)(struct participant *), struct failure_sink sink);

/* Work and wait until no task is left. */
void task_set_finish(struct task_set *set);

/* For a team that is used once: take over the participants of the owner's last such team. */
void task_set_inherit(struct task_set *set);

/* Before it is closed: leave them for the next. */
void task_set_bequeath(struct task_set *set);

/* For a team that has been closed, and will be opened again: give it participants and deques for
 * this many threads, as far as memory allows. It allocates nothing from then on. */
void task_set_fix(struct task_set *set, size_t threads);

/* Free what a zeroed or closed team has. */
void task_set_destroy(struct task_set *set);

/* --- Any thread that may add tasks --- */

/* Call use(participant, arg) with a participant that is the caller's for as long. If memory has
 * run out, its deque has no slots. */
void task_set_borrow(struct task_set *set, void (*use)(struct participant *, void *), void *arg);

/* For work that lies in no deque. Pushes do this themselves. */
void task_set_advertise(struct task_set *set);

/* Wait until is_over(arg), the team wants help, or `deadline` comes. It must load with seq_cst, and
 * whoever makes it true must store with seq_cst and then call task_set_unpark(). */
void task_set_park(struct task_set *set, bool (*is_over)(void *), void *arg, int64_t deadline);

static inline void task_set_unpark(struct task_set *set)
{
    parkers_notify(&set->parkers);
}

static inline struct sched *task_set_sched(const struct task_set *set)
{
    return team_sched(set->owned.team);
}

/* A number for `thing` in this use of the team. Two are very unlikely to lie close. */
static inline uint64_t task_set_id(const struct task_set *set, const void *thing)
{
    return hash_address(hash_address((uintptr_t)thing) + set->number);
}

/* --- A participant's holder --- */

/* The slot to fill for participant_push(). NULL if none can be had. */
static inline slot *participant_next_slot(struct participant *participant)
{
    /* relaxed: only the participant's holder writes the cursor. */
    slot *task = LOAD(participant->port.cursor, RELAXED);
    return task ? task : deque_find_slot(&participant->deque);
}

void participant_finish_push(struct participant *participant);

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

/* NULL if the slot holds a task by value. */
static inline struct node *slot_node(const slot *task)
{
    struct node *node;
    memcpy(&node, task->payload, sizeof(struct node *));
    return task->run ? NULL : node;
}

static inline bool participant_pop(struct participant *participant, slot *copy)
{
    return deque_pop_copy(&participant->deque, copy);
}

/* False once every participant is quiet, so that the next push will advertise; or, if the caller
 * `may_leave` for a job, once it is called away. */
bool participant_steal(struct participant *own, slot *copy, bool may_leave);

/* Steal one task that is on offer, without waiting or asking for any. */
bool participant_steal_offered(struct participant *own, slot *copy);
