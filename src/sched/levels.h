/* levels.h: the injection queue of each priority, and which of them goes next.
 *
 * Until a job has another priority there is only the normal queue, and nothing to decide.
 */
#ifndef SKUA_SCHED_LEVELS_H
#define SKUA_SCHED_LEVELS_H

#include "deque/queue.h"

#include <skua/base.h>

#define LEVEL_COUNT (SKUA_URGENT - SKUA_LOW + 1)

struct other_levels;

struct levels {
    struct queue normal;
    ATOMIC(struct other_levels *) others;
    size_t capacity;
    bool stamped; /* see ring_keep_stamps() */
};

/* As queue_init(). */
bool levels_init(struct levels *levels, size_t capacity, bool stamped, struct queue_client client);

/* The queue of `priority`, or NULL if it has never been needed. */
struct queue *levels_find(struct levels *levels, skua_priority priority);

struct queue *levels_provide_other(struct levels *levels, skua_priority priority);

/* The same, made if need be. NULL if memory has run out. */
static inline struct queue *levels_provide(struct levels *levels, skua_priority priority)
{
    return priority == SKUA_NORMAL ? &levels->normal : levels_provide_other(levels, priority);
}

void levels_destroy(struct levels *levels);

bool levels_take_among_all(struct levels *levels, struct item *item, struct bookmark *bookmark);
bool levels_any_has_items(struct levels *levels);

static inline bool levels_in_use(struct levels *levels)
{
    /* seq_cst: pairs with levels_provide(), which comes before the job that we must not miss. */
    return LOAD(levels->others, SEQ_CST) != NULL;
}

/* The oldest item of the most urgent level, or of one that has been passed over for too long. */
static inline bool levels_take(struct levels *levels, struct item *item, struct bookmark *bookmark)
{
    return levels_in_use(levels) ? levels_take_among_all(levels, item, bookmark)
                                 : queue_take(&levels->normal, item, bookmark);
}

static inline bool levels_have_items(struct levels *levels)
{
    return levels_in_use(levels) ? levels_any_has_items(levels) : queue_has_items(&levels->normal);
}

#endif
