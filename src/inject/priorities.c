#include "inject/priorities.h"

#include "os/inlining.h"
#include "os/memory.h"

/* A level that has been passed over this often goes first. That is within one start in 64 even if
 * every lower level's turn comes at once. */
#define TIMEOUT 60

struct other_priorities {
    struct queue queues[PRIORITY_COUNT]; /* the normal one's is unused */
    /* relaxed throughout: each count has one winner, and they order nothing. */
    CACHE_ALIGNED ATOMIC(unsigned) passed_over[PRIORITY_COUNT];
};

/* relaxed, here and below: nobody else has the queue. */
static bool open_queue(struct queue *queue, const struct priorities *priorities,
                       struct queue_client client)
{
    if (!queue_init(queue, priorities->capacity, client))
        return false;
    if (priorities->stamped)
        ring_keep_stamps(LOAD(queue->oldest, RELAXED));
    return true;
}

bool priorities_init(struct priorities *priorities, size_t capacity, bool stamped,
                     struct queue_client client)
{
    priorities->capacity = capacity;
    priorities->stamped = stamped;
    return open_queue(&priorities->normal, priorities, client);
}

struct queue *priorities_find(struct priorities *priorities, skua_priority priority)
{
    if (priority == SKUA_NORMAL)
        return &priorities->normal;
    /* acquire: pairs with priorities_provide(). */
    struct other_priorities *others = LOAD(priorities->others, ACQUIRE);
    return others ? &others->queues[priority - SKUA_LOW] : NULL;
}

static void free_others(struct other_priorities *others)
{
    for (int level = 0; others && level < PRIORITY_COUNT; level++)
        queue_destroy(&others->queues[level]);
    free(others);
}

NOT_INLINED struct queue *priorities_provide_other(struct priorities *priorities,
                                                   skua_priority priority)
{
    if (priorities_in_use(priorities))
        return priorities_find(priorities, priority);
    struct other_priorities *made = (struct other_priorities *)memory_lines(sizeof *made);
    bool whole = made != NULL;
    for (int level = 0; whole && level < PRIORITY_COUNT; level++)
        whole = level + SKUA_LOW == SKUA_NORMAL ||
                open_queue(&made->queues[level], priorities, priorities->normal.client);
    /* seq_cst: pairs with priorities_in_use(). */
    struct other_priorities *none = NULL;
    if (!whole || !CAS(priorities->others, none, made, SEQ_CST))
        free_others(made);
    return priorities_find(priorities, priority);
}

void priorities_destroy(struct priorities *priorities)
{
    queue_destroy(&priorities->normal);
    free_others(LOAD(priorities->others, RELAXED)); /* relaxed: no other thread is left */
}

static struct queue *queue_at(struct priorities *priorities, int level)
{
    return priorities_find(priorities, (skua_priority)(level + SKUA_LOW));
}

/* The highest level under `above` that has items, or -1. */
static int next_with_items(struct priorities *priorities, int above)
{
    int level = above - 1;
    while (level >= 0 && !queue_has_items(queue_at(priorities, level)))
        level--;
    return level;
}

bool priorities_any_has_items(struct priorities *priorities)
{
    return next_with_items(priorities, PRIORITY_COUNT) >= 0;
}

NOT_INLINED bool priorities_take_among_all(struct priorities *priorities, struct item *item,
                                           struct take_cursor *take_cursor)
{
    struct other_priorities *others = LOAD(priorities->others, ACQUIRE);
    for (int chosen; (chosen = next_with_items(priorities, PRIORITY_COUNT)) >= 0;) {
        int lower = next_with_items(priorities, chosen);
        while (lower >= 0 && (FETCH_ADD(others->passed_over[lower], 1, RELAXED) + 1) % TIMEOUT != 0)
            lower = next_with_items(priorities, lower);
        if (lower >= 0)
            chosen = lower;
        else if (LOAD(others->passed_over[chosen], RELAXED) != 0)
            STORE(others->passed_over[chosen], 0, RELAXED);
        struct take_cursor blank = {0}; /* a kept one might name another level's ring */
        if (queue_take(queue_at(priorities, chosen), item, priorities->stamped ? &blank : NULL)) {
            *take_cursor = (struct take_cursor){0};
            take_cursor->stamp = blank.stamp;
            return true;
        }
    }
    return false;
}
