/* table.h: the victim table. Every lane of a pool, for thieves to read under RCU.
 *
 * A lane keeps its place for life, so a scan misses none that was there throughout. Changes are
 * made under the scheduler's lock.
 */
#ifndef SKUA_SCHED_TABLE_H
#define SKUA_SCHED_TABLE_H

#include "sched/lane.h"

struct table_array {
    struct retired retired;
    size_t capacity;
    ATOMIC(size_t) used; /* no lane lies beyond; there may be gaps before */
    ATOMIC(struct lane *) lanes[];
};

/* Empty when zeroed. */
struct table {
    ATOMIC(struct table_array *) array;
};

/* False if memory has run out. */
bool table_add(struct sched *sched, struct lane *lane);

void table_remove(struct table *table, struct lane *lane);

void table_destroy(struct table *table);

/* One pass over the table, in a read section. */
struct table_scan {
    struct table_array *array;
    size_t used;
    size_t next;
    size_t left;
};

/* Begin at the place that `random` picks. */
struct table_scan table_scan(struct table *table, uint32_t random);

/* NULL at the end. */
struct lane *table_next(struct table_scan *scan);

#endif
