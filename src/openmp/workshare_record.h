/* workshare_record.h: what a member and a region keep for loops, sections and single. */
#pragma once

#include "openmp/iterations.h"
#include "parallel/gangs/gang_count.h"
#include "parallel/gangs/gang_loop.h"

/* The first three are as in omp_sched_t, and in the compiler's calls. */
enum {
    SCHEDULE_STATIC = 1,
    SCHEDULE_DYNAMIC,
    SCHEDULE_GUIDED,
    SCHEDULE_RUNTIME
};
#define SCHEDULE_MONOTONIC (UINT32_C(1) << 31)

struct schedule {
    uint64_t kind;  /* with that bit */
    uint64_t chunk; /* or 0 */
};

/* What members must agree on, to number a loop's chunks alike. */
struct loop_terms {
    uint64_t start;
    uint64_t count;
    struct schedule schedule;
};

/* What the members share of one construct. It is ready when zeroed. */
struct workshare {
    CACHE_ALIGNED struct gang_loop loop;
    ATOMIC(void *) published; /* by the first to come: `terms`, or the data of a copyprivate */
    struct loop_terms terms;

    CACHE_ALIGNED ATOMIC(void *) memory; /* of a loop; the last member to leave frees it */
    ATOMIC(uint32_t) departures;         /* counted only if there is memory */
    struct gang_count turn;              /* the chunk that may run ordered regions */
};

/* How a member comes by its chunks. */
enum dealing {
    NO_LOOP,
    DEALT_NOTHING,
    DEALT_IN_TURN, /* static, and whatever a member runs alone */
    DRAWN_SINGLY,
    DRAWN_IN_PARTS,
    STOLEN
};

enum ordering {
    UNORDERED,
    ORDERED,
    DOACROSS
};

/* A member's view of a doacross loop. A position counts the iterations of the whole nest. */
struct doacross {
    struct gang_count *progress; /* for each chunk in flight, the position that it has reached */
    uint64_t window;             /* how many those are */
    unsigned depth;
    uint64_t *counts;        /* of each loop in the nest */
    uint64_t inner;          /* positions in an iteration of the outermost */
    struct gang_count *own;  /* of its chunk */
    struct units positions;  /* of its chunk */
    struct units known_done; /* positions */
};

/* A member's view of the loop that it is in. */
struct member_loop {
    uint64_t stride; /* from one chunk's first value to the next one's */
    struct iterations iterations;
    struct gang_taker taker;

    enum dealing dealing;
    enum ordering ordering;
    bool is_static;
    struct workshare *shared;
    uint64_t chunks;
    uint64_t chunk_size;
    uint64_t longer_chunks; /* the first so many have one iteration more */
    uint64_t next_chunk;    /* if they are dealt in turn */
    struct parts drawn;     /* if they are drawn in parts */
    void *memory;

    struct units held;        /* the chunks that it is running, until it has passed them on */
    uint64_t ordered_regions; /* that they may yet have */
    bool has_turn;
    struct doacross doacross;
};

/* Ready when zeroed, as is the next. Both last from one region to the next. */
struct member_workshares {
    struct member_loop loop;
    struct units sections; /* that it has taken, and not begun */

    struct workshare_block *block;
    unsigned used;         /* of the block's workshares */
    uint64_t singles;      /* that it has met */
    uint64_t singles_seen; /* to be taken */

    ATOMIC(uint64_t) has_left; /* a cancelled region, so it runs no more chunks */
};

struct region_workshares {
    /* The leader writes these before the start, and only when they change. */
    CACHE_ALIGNED struct iterations combined; /* of a region that is one loop, as is the next */
    struct schedule combined_schedule;
    uint32_t size; /* of the team that the blocks and the singles have counted */

    CACHE_ALIGNED ATOMIC(uint64_t) singles; /* taken */
    CACHE_ALIGNED ATOMIC(void *) oldest_block;
    /* One more than the barriers that were passed before a loop or sections were cancelled. */
    ATOMIC(uint64_t) cancelled_at;
};
