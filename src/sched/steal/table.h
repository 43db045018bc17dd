/* table.h: every victim of a pool, for thieves to read under RCU.
 *
 * A victim keeps its place for life, so a scan misses none that was there throughout. Changes are
 * made under the scheduler's lock.
 */
#pragma once

#include "sched/steal/victim.h"
#include "sync/reaper.h"

struct table_array {
    struct retired retired;
    size_t capacity;
    ATOMIC(size_t) used; /* no victim lies beyond; there may be gaps before */
    ATOMIC(struct victim *) victims[];
};

/* Empty when zeroed. */
struct table {
    ATOMIC(struct table_array *) array;
    ATOMIC(uint64_t) nodes; /* a bit for each that a victim has run on. relaxed: a hint */
    ATOMIC(size_t) most_used;
    size_t first_gap; /* every place before this is taken */
};

/* False if memory has run out. */
bool table_add(struct table *table, struct victim *victim, struct reaper *reaper);

void table_remove(struct table *table, struct victim *victim);

void table_note_node(struct table *table, struct victim *victim, unsigned node);

static inline bool table_spans_nodes(struct table *table)
{
    uint64_t nodes = LOAD(table->nodes, RELAXED);
    return nodes & (nodes - 1);
}

void table_destroy(struct table *table);

/* A set of victims is a word. A victim's place in the table picks its active bit, which several
 * share if there are more than ACTIVE_BITS. */
#ifndef ACTIVE_BITS
#define ACTIVE_BITS 64 /* a power of two */
#endif
#define ALL_ACTIVE_BITS (UINT64_MAX >> (64 - ACTIVE_BITS))

static inline bool table_shares_active_bits(struct table *table)
{
    return LOAD(table->most_used, SEQ_CST) > ACTIVE_BITS; /* seq_cst: pairs with table_add() */
}

/* One pass over some of the table, in a read section. */
struct table_scan {
    struct table_array *array;
    uint64_t active_bits;
    size_t used;
    size_t next;
    size_t left;
};

/* Visit the victims that have one of `active_bits`, from place `first` on, modulo the number of
 * places. */
struct table_scan table_scan(struct table *table, uint64_t active_bits, uint32_t first);

/* Go on with a pass in another read section. */
void table_resume(struct table *table, struct table_scan *scan);

/* Make the victim that came last come again. */
void table_rewind(struct table_scan *scan);

/* The victim in that place, or NULL. */
struct victim *table_at(struct table *table, uint32_t place);

/* NULL at the end. */
struct victim *table_next(struct table_scan *scan);

/* Whether a victim that has one of `active_bits` has work, or might be hiding some. */
bool table_shows_work(struct table *table, uint64_t active_bits);
