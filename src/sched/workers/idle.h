/* idle.h: who is awake, and the guarantee that no work is left while a worker sleeps.
 *
 * One word counts the workers that are awake, those of them that are searching, and the visitors
 * that are running. Whoever makes work stores it and then reads the word; whoever lowers a count
 * changes the word and then looks for work. Both use seq_cst, so one of them sees the other.
 *
 * I1  Work wakes a worker only if nobody is searching. The waker counts it as a searcher at once.
 * I2  So the last searcher to stop, whether it found work or not, looks again.
 * I3  Tasks wake or start a worker only while fewer threads than the pool's width are running. So
 *     whoever stops running looks again too.
 * I4  A deque that may hide tasks counts as work: a worker sleeps only once every deque is quiet,
 *     and a quiet deque's next push takes the slow path, which reads the word.
 * I5  A context's active bit is set in `forking` unless its deque is quiet and none of its teams
 *     wants help. It may be wrongly set. Searchers pass over the other contexts, however many they
 *     are. Whoever clears bits looks at their contexts once more, and for any work sets them again
 *     and wakes.
 * I6  While a worker is due a stand-in (spares.h), BLOCKING is set. Then a queued job starts a
 *     worker if there is no sleeper, and fewer workers than the width are awake.
 *
 * By I1 and I2 alone, workers would wake one after another. So one that was woken and has found
 * work wakes two more, while there is work left and a CPU for them.
 */
#ifndef SKUA_SCHED_WORKERS_IDLE_H
#define SKUA_SCHED_WORKERS_IDLE_H

#include "sched/thread_context.h"

/* Ready when zeroed. */
struct idle {
    CACHE_ALIGNED ATOMIC(uint64_t) word;
    ATOMIC(uint64_t) forking; /* active bits (I5) */
    ATOMIC(size_t) sleeping_waiters;
    /* Under the lock. Newest first, so that surplus workers sink and reach their keep-alive. */
    struct thread_context *sleepers;
};

/* --- After making work, with a seq_cst store --- */

void idle_announce_job(struct sched *sched);

/* A context that has `active_bit` has a task or a team in `scope`, which the caller keeps alive.
 * The scope may be NULL. */
void idle_announce_tasks(struct sched *sched, uint64_t active_bit, const struct scope *scope);

/* --- A worker's or visitor's changes of state --- */

/* Count a context's thread as running, or not. In a blocking region it stays counted out. */
void idle_step_in(struct thread_context *context);
void idle_step_out(struct thread_context *context);

/* Count a worker that is about to start, or take that back. Under the lock. */
void idle_count_newcomer(struct sched *sched, bool searching);
void idle_uncount_newcomer(struct sched *sched, bool searching);

/* Whether any worker is due a stand-in (I6). Under the lock. */
void idle_set_blocking(struct sched *sched, bool blocking);

void idle_begin_search(struct sched *sched);

/* A searcher that has just woken has found work. To be followed by idle_end_search(). */
void idle_spread_word(struct sched *sched);

/* A searcher has found work, or is about to exit. */
void idle_end_search(struct sched *sched);

/* A searcher goes on the list of sleepers, and waits on its event count until it is `unparked`, or
 * calls idle_cancel_park(). Either way it is then a searcher again. */
void idle_park(struct thread_context *worker);
void idle_cancel_park(struct thread_context *worker);

/* event_count_wait(), with this thread counted out of every pool that it is running in. */
bool idle_sleep_aside(struct event_count *event_count, uint32_t epoch, int64_t deadline);

/* Wake a worker if there is work and nobody is searching. */
void idle_look_again(struct sched *sched);

/* Make the sleepers reconsider their deadlines. Under the lock. */
void idle_notify_sleepers(struct sched *sched);

/* --- Questions --- */

/* The active bits of the contexts that may have tasks (I5). */
uint64_t idle_forking(struct sched *sched);

/* Whether one of them does. If none does, their bits are cleared. */
bool idle_confirm_forking(struct sched *sched);

/* Whether a worker is searching or asleep. */
bool idle_has_worker(struct sched *sched);

size_t idle_count_awake(struct sched *sched);

/* Whether more threads are running than fork/join should use. */
bool idle_is_crowded(struct sched *sched);

#endif
