/* priorities.h: the injection queue of each priority, and which of them goes next.
 *
 * Until a job has another priority there is only the normal queue, and nothing to decide.
 */
#pragma once

#include "inject/queue.h"

#include <skua/base.h>

#define PRIORITY_COUNT (SKUA_URGENT - SKUA_LOW + 1)

struct other_priorities;

struct priorities {
    struct queue normal;
    ATOMIC(struct other_priorities *) others;
    size_t capacity;
    bool stamped; /* see ring_keep_stamps() */
};

/* As queue_init(). */
bool priorities_init(struct priorities *priorities, size_t capacity, bool stamped,
                     struct queue_client client);

/* The queue of `priority`, or NULL if it has never been needed. */
struct queue *priorities_find(struct priorities *priorities, skua_priority priority);

struct queue *priorities_provide_other(struct priorities *priorities, skua_priority priority);

/* The same, made if need be. NULL if memory has run out. */
static inline struct queue *priorities_provide(struct priorities *priorities,
                                               skua_priority priority)
{
    return priority == SKUA_NORMAL ? &priorities->normal
                                   : priorities_provide_other(priorities, priority);
}

void priorities_destroy(struct priorities *priorities);

bool priorities_take_among_all(struct priorities *priorities, struct item *item,
                               struct take_cursor *take_cursor);
bool priorities_any_has_items(struct priorities *priorities);

static inline bool priorities_in_use(struct priorities *priorities)
{
    /* seq_cst: pairs with priorities_provide(), which comes before the job that we must not
     * miss. */
    return LOAD(priorities->others, SEQ_CST) != NULL;
}

/* The oldest item of the most urgent level, or of one that has been passed over for too long. */
static inline bool priorities_take(struct priorities *priorities, struct item *item,
                                   struct take_cursor *take_cursor)
{
    return priorities_in_use(priorities) ? priorities_take_among_all(priorities, item, take_cursor)
                                         : queue_take(&priorities->normal, item, take_cursor);
}

static inline bool priorities_have_items(struct priorities *priorities)
{
    return priorities_in_use(priorities) ? priorities_any_has_items(priorities)
                                         : queue_has_items(&priorities->normal);
}
