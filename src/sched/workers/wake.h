/* wake.h: the guarantee that no work is left while a worker sleeps.
 *
 * Whoever makes work stores it and then reads the word of idle.h; whoever lowers a count changes
 * the word and then looks for work. Both use seq_cst, so one of them sees the other.
 *
 * I1  Work wakes a worker only if no searcher is counted. The waker counts it as one at once.
 * I2  So the last of those to stop, whether it found work or not, looks again.
 * I3  Tasks wake or start a worker only while fewer threads than the pool's width are running. So
 *     whoever stops running looks again too.
 * I4  A deque that may hide tasks counts as work: below its width, a pool's last searcher sleeps
 *     only once every deque is quiet. A quiet deque's next push is slow, and reads the word.
 * I5  A victim's active bit is set in `forking` unless its deque is quiet and none of its teams
 *     wants help. It may be wrongly set. Searchers pass over the other victims, however many they
 *     are. Whoever clears bits looks at their victims once more, and for any work sets them again
 *     and wakes.
 * I6  While a worker is due a stand-in (spares.h), a queued job starts a worker if there is no
 *     sleeper, and fewer workers than the width are awake.
 *
 * A searcher that is not counted looks busy, which can only wake a worker too many. So that a steal
 * writes no line that all workers write, few searchers count themselves, and only when it may
 * spare a sleeper (P16).
 *
 * By I1 and I2 alone, workers would wake one after another. So one that was woken and has found
 * work wakes a few more, while there is work left and a CPU for them.
 */
#pragma once

#include "sched/sched.h"

/* --- After making work, with a seq_cst store --- */

void wake_for_job(struct sched *sched);

/* A victim that has `active_bit` has a task or a team in `scope`, which the caller keeps alive.
 * The scope may be NULL. */
void wake_for_tasks(struct sched *sched, uint64_t active_bit, const struct scope *scope);

/* After that, for work that has a part ready for each of `threads`: wake a few more. */
void wake_for_crowd(struct sched *sched, size_t threads);

/* Wake a worker if there is work and nobody is searching. */
void wake_if_needed(struct sched *sched);

/* The sizes have changed under the lock. Start the core threads that jobs wait for, and unlock. */
void wake_after_resize(struct sched *sched, size_t old_core);

/* --- A worker's or visitor's changes of state --- */

/* Count a context's thread as running, or not. In a blocking region it stays counted out. */
void wake_step_in(struct thread_context *context);
void wake_step_out(struct thread_context *context);

static inline void wake_count_visitor(struct thread_context *context)
{
    if (context->is_uncounted) {
        context->is_uncounted = false;
        wake_step_in(context);
    }
}

/* wake_step_out() for a visitor that is leaving the pool. */
void wake_end_visit(struct thread_context *context);

/* Why a searcher would count itself. */
enum search_reason {
    OUT_OF_TASKS,   /* only if the next task would otherwise wake a worker */
    SERVED_VISITOR, /* unless another is counted: that visitor's leaving would cost a look (I3) */
    OUT_OF_WORK     /* unless a few others are */
};

void wake_count_searcher(struct worker *worker, enum search_reason reason);

/* A searcher that has just woken has found work. To be followed by wake_end_search(). */
void wake_more(struct sched *sched);

/* A searcher has found work, or is about to exit. */
void wake_end_search(struct worker *worker);

/* A searcher is about to sleep: idle_park(), and one more look for work. */
void wake_register_sleeper(struct worker *worker);

/* Whether a victim that has one of these active bits has work. If none has, they are cleared. */
bool wake_recheck_active(struct sched *sched, uint64_t active_bits);
