/* Writers hold the lock, so their loads are relaxed. Their stores and the readers' loads are
 * seq_cst and pair with each other: a worker that scans before it sleeps must see the lane of any
 * thread that has since spawned without seeing that worker. */
#include "sched/table.h"

#include "os/memory.h"
#include "sched/sched.h"

#define FIRST_CAPACITY 8

static void dispose(struct retired *retired)
{
    free(CONTAINER_OF(retired, struct table_array, retired));
}

static size_t array_bytes(size_t capacity)
{
    return sizeof(struct table_array) + capacity * sizeof(ATOMIC(struct lane *));
}

static struct table_array *grow(struct sched *sched, struct table_array *old)
{
    size_t kept = old ? old->capacity : 0;
    size_t capacity = old ? kept * 2 : FIRST_CAPACITY;
    struct table_array *array = memory_lines(array_bytes(capacity));
    if (!array)
        return NULL;
    array->retired.dispose = dispose;
    array->capacity = capacity;
    STORE(array->used, kept, RELAXED);
    for (size_t i = 0; i < kept; i++)
        STORE(array->lanes[i], LOAD(old->lanes[i], RELAXED), RELAXED);
    STORE(sched->table.array, array, SEQ_CST);
    if (old) /* weightless: together these are smaller than the new one */
        reaper_add(&sched->reaper, &old->retired, 0);
    return array;
}

bool table_add(struct sched *sched, struct lane *lane)
{
    struct table_array *array = LOAD(sched->table.array, RELAXED);
    size_t used = array ? LOAD(array->used, RELAXED) : 0;
    size_t index = 0;
    while (index < used && LOAD(array->lanes[index], RELAXED))
        index++;
    if (!array || index == array->capacity)
        array = grow(sched, array);
    if (!array)
        return false;

    lane->table_index = index;
    STORE(array->lanes[index], lane, SEQ_CST);
    if (index == used)
        STORE(array->used, used + 1, SEQ_CST);
    return true;
}

void table_remove(struct table *table, struct lane *lane)
{
    struct table_array *array = LOAD(table->array, RELAXED);
    STORE(array->lanes[lane->table_index], NULL, SEQ_CST);
    size_t used = LOAD(array->used, RELAXED);
    while (used > 0 && !LOAD(array->lanes[used - 1], RELAXED))
        used--;
    STORE(array->used, used, SEQ_CST);
}

void table_destroy(struct table *table)
{
    free(LOAD(table->array, RELAXED));
}

struct table_scan table_scan(struct table *table, uint32_t random)
{
    struct table_array *array = LOAD(table->array, SEQ_CST);
    size_t used = array ? LOAD(array->used, SEQ_CST) : 0;
    return (struct table_scan){array, used, (size_t)((uint64_t)random * used >> 32), used};
}

struct lane *table_next(struct table_scan *scan)
{
    while (scan->left > 0) {
        struct lane *lane = LOAD(scan->array->lanes[scan->next], SEQ_CST);
        scan->left--;
        if (++scan->next == scan->used)
            scan->next = 0;
        if (lane)
            return lane;
    }
    return NULL;
}
