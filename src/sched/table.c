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
    size_t index = sched->table.first_gap;
    while (index < used && LOAD(array->lanes[index], RELAXED))
        index++;
    if (!array || index == array->capacity)
        array = grow(sched, array);
    if (!array)
        return false;

    sched->table.first_gap = index + 1;
    lane->table_index = (uint32_t)index;
    lane->mark = UINT64_C(1) << index % MARK_BITS;
    STORE(array->lanes[index], lane, SEQ_CST);
    if (index == used)
        STORE(array->used, used + 1, SEQ_CST);
    return true;
}

void table_remove(struct table *table, struct lane *lane)
{
    struct table_array *array = LOAD(table->array, RELAXED);
    STORE(array->lanes[lane->table_index], NULL, SEQ_CST);
    if (lane->table_index < table->first_gap)
        table->first_gap = lane->table_index;
    size_t used = LOAD(array->used, RELAXED);
    while (used > 0 && !LOAD(array->lanes[used - 1], RELAXED))
        used--;
    STORE(array->used, used, SEQ_CST);
}

void table_destroy(struct table *table)
{
    free(LOAD(table->array, RELAXED));
}

struct table_scan table_scan(struct table *table, uint64_t marks, uint32_t first)
{
    struct table_array *array = marks ? LOAD(table->array, SEQ_CST) : NULL;
    uint32_t used = array ? (uint32_t)LOAD(array->used, SEQ_CST) : 0;
    return (struct table_scan){array, marks, used, used > 0 ? first % used : 0, used};
}

/* Move on by `places`, but stop at the end of the table, where the marks start again. */
static void advance(struct table_scan *scan, size_t places)
{
    if (places >= scan->used - scan->next) {
        places = scan->used - scan->next;
        scan->next = 0;
    } else {
        scan->next += places;
    }
    scan->left -= places < scan->left ? places : scan->left;
}

struct lane *table_next(struct table_scan *scan)
{
    while (scan->left > 0) {
        size_t place = scan->next;
        uint64_t ahead = scan->marks >> place % MARK_BITS;
        if (!(ahead & 1)) {
            advance(scan, ahead ? (size_t)__builtin_ctzll(ahead) : MARK_BITS - place % MARK_BITS);
            continue;
        }
        advance(scan, 1);
        struct lane *lane = LOAD(scan->array->lanes[place], SEQ_CST);
        if (lane)
            return lane;
    }
    return NULL;
}
