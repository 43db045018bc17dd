/* spawner.h: the pace at which ordered tasks are spawned. For one thread at a time.
 *
 * A spawner that is a window ahead helps, and waits if it must, until half of it has finished. All
 * counts of tasks here are by weight: see ordered_task_weight().
 *
 * Tasks that are briefer than their own bookkeeping are best not deferred at all. So while they
 * have been that brief on average, and none is in flight, a spawner runs its task at once.
 */
#pragma once

#include "parallel/task_records.h"

/* Ready when zeroed. Its calls are given the stripes that its runners report to. */
struct spawner {
    uint64_t next_review; /* in tasks added */
    uint64_t finished;    /* as of the last review, as is the next */
    int64_t work_ns;
    int64_t saving_ns;                  /* what running every task at once would have saved */
    job_fn known[MOST_BRIEF_FUNCTIONS]; /* the functions that the saving speaks for */
    struct task_records records;
};

/* Run tasks until so many have been reported, and then call spawner_review(). Unless that is
 * required, it is worth only a moment's wait. False if it has given up. */
typedef bool (*spawner_help_fn)(void *arg, uint64_t finished, bool is_required);

void spawner_review(struct spawner *spawner, struct finished_tasks *stripes);

/* When it is due for a review, and `width` threads may run its tasks. */
void spawner_keep_pace(struct spawner *spawner, struct finished_tasks *stripes, size_t width,
                       spawner_help_fn help, void *arg);

/* Every task has finished. The next ones may be of another kind. */
void spawner_rest(struct spawner *spawner, struct finished_tasks *stripes);

void spawner_note_saving(struct spawner *spawner, uint64_t tasks, int64_t work_ns);

static inline bool spawner_is_due_for_review(const struct spawner *spawner)
{
    return spawner->records.added >= spawner->next_review;
}

/* Whether no task that has a record is in flight, as far as the last review knows. */
static inline bool spawner_is_idle(const struct spawner *spawner)
{
    return spawner->finished == spawner->records.added;
}

/* The past says nothing of a function that is new. */
static inline void spawner_note_function(struct spawner *spawner, job_fn fn)
{
    size_t i = 0;
    while (i < MOST_BRIEF_FUNCTIONS - 1 && spawner->known[i] && spawner->known[i] != fn)
        i++;
    if (spawner->known[i] != fn && spawner->saving_ns > 0)
        spawner->saving_ns = 0;
    spawner->known[i] = fn;
}

static inline bool spawner_has_brief_tasks(const struct spawner *spawner)
{
    /* A timeline can show only the dependencies of tasks that have records. */
    return spawner->saving_ns >= PROVEN_SAVING_NS && !span_is_recording();
}
