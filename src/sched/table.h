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
    size_t first_gap; /* every place before this is taken */
};

/* False if memory has run out. */
bool table_add(struct sched *sched, struct lane *lane);

void table_remove(struct table *table, struct lane *lane);

void table_destroy(struct table *table);

/* A set of lanes is a word, in which a lane's mark is the bit that its place picks. In a table of
 * over MARK_BITS lanes, several share a mark. */
#ifndef MARK_BITS
#define MARK_BITS 64 /* a power of two */
#endif
#define ALL_MARKS (UINT64_MAX >> (64 - MARK_BITS))

/* One pass over some of the table, in a read section. */
struct table_scan {
    struct table_array *array;
    uint64_t marks;
    size_t used;
    size_t next;
    size_t left;
};

/* Visit the lanes that have one of `marks`, from place `first` on, modulo the number of places. */
struct table_scan table_scan(struct table *table, uint64_t marks, uint32_t first);

/* NULL at the end. */
struct lane *table_next(struct table_scan *scan);

#endif
