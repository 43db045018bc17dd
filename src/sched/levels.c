#include "sched/levels.h"

#include "os/memory.h"

/* A level that has been passed over this often goes first. That is within one start in 64 even if
 * every lower level's turn comes at once. */
#define PATIENCE 60

struct other_levels {
    struct queue queues[LEVEL_COUNT]; /* the normal one's is unused */
    /* relaxed throughout: each count has one winner, and they order nothing. */
    CACHE_ALIGNED ATOMIC(unsigned) passed_over[LEVEL_COUNT];
};

/* relaxed, here and below: nobody else has the queue. */
static bool open_queue(struct queue *queue, const struct levels *levels, struct queue_client client)
{
    if (!queue_init(queue, levels->capacity, client))
        return false;
    if (levels->stamped)
        ring_keep_stamps(LOAD(queue->oldest, RELAXED));
    return true;
}

bool levels_init(struct levels *levels, size_t capacity, bool stamped, struct queue_client client)
{
    levels->capacity = capacity;
    levels->stamped = stamped;
    return open_queue(&levels->normal, levels, client);
}

struct queue *levels_find(struct levels *levels, skua_priority priority)
{
    if (priority == SKUA_NORMAL)
        return &levels->normal;
    /* acquire: pairs with levels_provide(). */
    struct other_levels *others = LOAD(levels->others, ACQUIRE);
    return others ? &others->queues[priority - SKUA_LOW] : NULL;
}

static void free_others(struct other_levels *others)
{
    for (int level = 0; others && level < LEVEL_COUNT; level++)
        queue_destroy(&others->queues[level]);
    free(others);
}

struct queue *levels_provide_other(struct levels *levels, skua_priority priority)
{
    if (levels_in_use(levels))
        return levels_find(levels, priority);
    struct other_levels *made = (struct other_levels *)memory_lines(sizeof *made);
    bool whole = made != NULL;
    for (int level = 0; whole && level < LEVEL_COUNT; level++)
        whole = level + SKUA_LOW == SKUA_NORMAL ||
                open_queue(&made->queues[level], levels, levels->normal.client);
    /* seq_cst: pairs with levels_in_use(). */
    struct other_levels *none = NULL;
    if (!whole || !CAS(levels->others, none, made, SEQ_CST))
        free_others(made);
    return levels_find(levels, priority);
}

void levels_destroy(struct levels *levels)
{
    queue_destroy(&levels->normal);
    free_others(LOAD(levels->others, RELAXED)); /* relaxed: no other thread is left */
}

static struct queue *queue_at(struct levels *levels, int level)
{
    return levels_find(levels, (skua_priority)(level + SKUA_LOW));
}

/* The highest level under `above` that has items, or -1. */
static int next_with_items(struct levels *levels, int above)
{
    int level = above - 1;
    while (level >= 0 && !queue_has_items(queue_at(levels, level)))
        level--;
    return level;
}

bool levels_any_has_items(struct levels *levels)
{
    return next_with_items(levels, LEVEL_COUNT) >= 0;
}

bool levels_take_among_all(struct levels *levels, struct item *item, struct bookmark *bookmark)
{
    struct other_levels *others = LOAD(levels->others, ACQUIRE);
    for (int chosen; (chosen = next_with_items(levels, LEVEL_COUNT)) >= 0;) {
        int lower = next_with_items(levels, chosen);
        while (lower >= 0 &&
               (FETCH_ADD(others->passed_over[lower], 1, RELAXED) + 1) % PATIENCE != 0)
            lower = next_with_items(levels, lower);
        if (lower >= 0)
            chosen = lower;
        else if (LOAD(others->passed_over[chosen], RELAXED) != 0)
            STORE(others->passed_over[chosen], 0, RELAXED);
        struct bookmark blank = {0}; /* a kept one might name another level's ring */
        if (queue_take(queue_at(levels, chosen), item, levels->stamped ? &blank : NULL)) {
            *bookmark = (struct bookmark){0};
            bookmark->stamp = blank.stamp;
            return true;
        }
    }
    return false;
}
