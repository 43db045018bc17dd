/* task_set.h: a team whose work is tasks that nobody syncs, as a group's or a graph's is.
 *
 * They cannot lie in a context's deque, among tasks that come and go in the order of a call stack.
 * So each participant has a deque of its own, which holds only this team's tasks.
 */
#pragma once

#include "parallel/owned_team.h"
#include "parallel/participant.h"
#include "sched/park.h"

struct task_set {
    struct circle circle; /* whose first participant is the owner's, and always taken */
    CACHE_ALIGNED ATOMIC(size_t) vacancies; /* participants given up. relaxed: it saves a walk */
    /* From an earlier use. Freeing them would keep the owner busy while the workers fall asleep.
     * They are only ever taken, so there is no ABA. relaxed: the team publishes them. */
    ATOMIC(struct participant *) inherited;
    ATOMIC(bool) has_grown; /* a deque has. relaxed: as for the results */

    CACHE_ALIGNED ATOMIC(uint64_t) parkers; /* in task_set_park() */
    void (*work)(struct participant *participant);
    bool is_fixed;   /* it allocates no more */
    uint64_t number; /* of this use */

    CACHE_ALIGNED struct owned_team owned;
};

/* How its members steal. One that works for the team leaves when it is called away for a job. */
extern const struct steal_rule until_called_away;
extern const struct steal_rule until_quiet;

static inline struct task_set *task_set_of(const struct participant *participant)
{
    return CONTAINER_OF(participant->circle, struct task_set, circle);
}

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
