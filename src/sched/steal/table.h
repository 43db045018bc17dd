/* table.h: the victim table. Every context of a pool, for thieves to read under RCU.
 *
 * A context keeps its place for life, so a scan misses none that was there throughout. Changes are
 * made under the scheduler's lock.
 */
#ifndef SKUA_SCHED_STEAL_TABLE_H
#define SKUA_SCHED_STEAL_TABLE_H

#include "sched/thread_context.h"

struct table_array {
    struct retired retired;
    size_t capacity;
    ATOMIC(size_t) used; /* no context lies beyond; there may be gaps before */
    ATOMIC(struct thread_context *) contexts[];
};

/* Empty when zeroed. */
struct table {
    ATOMIC(struct table_array *) array;
    size_t first_gap; /* every place before this is taken */
};

/* False if memory has run out. */
bool table_add(struct sched *sched, struct thread_context *context);

void table_remove(struct table *table, struct thread_context *context);

void table_destroy(struct table *table);

/* A set of contexts is a word. A context's place in the table picks its active bit, which several
 * share if there are more than ACTIVE_BITS. */
#ifndef ACTIVE_BITS
#define ACTIVE_BITS 64 /* a power of two */
#endif
#define ALL_ACTIVE_BITS (UINT64_MAX >> (64 - ACTIVE_BITS))

/* One pass over some of the table, in a read section. */
struct table_scan {
    struct table_array *array;
    uint64_t active_bits;
    size_t used;
    size_t next;
    size_t left;
};

/* Visit the contexts that have one of `active_bits`, from place `first` on, modulo the number of
 * places. */
struct table_scan table_scan(struct table *table, uint64_t active_bits, uint32_t first);

/* NULL at the end. */
struct thread_context *table_next(struct table_scan *scan);

#endif
