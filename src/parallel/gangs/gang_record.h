/* gang_record.h: what a gang and its members consist of. Both last as long as their pool. */
#pragma once

#include "os/event_count.h"
#include "os/fp_mode.h"
#include "os/memory.h"
#include "sched/workers/recruit.h"

#include <pthread.h>

struct gang_count;
struct gang_member;

/* What the members run. It shares the cache line that starts them. */
struct gang_call {
    void (*run)(struct gang_member *member, const struct gang_call *call);
    /* NULL if it has no tasks. It runs them until it has withdrawn, or gang_has_passed(). */
    void (*help)(struct gang_member *member, const struct gang_call *call);
    void *shared; /* for those two, as are the next */
    void (*fn)(void);
    void *arg;
};

struct gang_options {
    int64_t spin_ns;
    size_t least_stack; /* workers do not serve if the pool's stacks are smaller */
    bool keeps_threads; /* no other gang that does so gets them, and extra threads stay */
    bool shuns_workers; /* as its members will change their threads' settings */
};

/* Whether a member has a thread. Only the leader holds one, and only its thread leaves. */
enum presence {
    MEMBER_VACANT,
    MEMBER_ASKED, /* a worker has the request */
    MEMBER_HELD,  /* for a call that is about to start */
    MEMBER_PRESENT
};

/* How long one kind of wait spins: see gang_wait.h. */
struct patience {
    int64_t shortfall_ns; /* from the gang's limit */
};

struct gang_member {
    /* Constant */
    CACHE_ALIGNED struct gang *gang;
    size_t index;
    struct request_for_worker request;

    /* The leader's. Members that wake a worker read its number, as a hint. */
    ATOMIC(size_t) worker_number; /* that it had last, or NO_WORKER */
    bool has_extra_thread;        /* that has not been joined */
    pthread_t extra_thread;

    /* Its thread's, and the leader's while it is vacant */
    CACHE_ALIGNED uint64_t word; /* of its last call */
    struct gang_call call;
    uint64_t barrier; /* a number for the last one at which it arrived */
    ATOMIC(uint64_t) *passed;
    struct recruitment *recruitment; /* NULL unless it is a worker */
    struct patience between_calls;
    struct patience in_calls;
    int64_t idle_since;

    CACHE_ALIGNED ATOMIC(int) presence;
    ATOMIC(bool) is_dismissed;
    ATOMIC(bool) is_helping; /* after its own part of the call (GA3) */

    CACHE_ALIGNED ATOMIC(unsigned) sleeps_for;
    struct event_count event_count;
    ATOMIC(const struct gang_count *) awaited_count; /* see gang_count.h */
    ATOMIC(uint64_t) awaited_value;

    /* A node of the barrier's tree. A gang with one node tells of passing on the same line. */
    CACHE_ALIGNED ATOMIC(uint32_t) arrivals;
    ATOMIC(uint64_t) passed_here;
};

/* The word: these flags, the size of the latest call, and its number. */
#define GANG_MAY_HAVE_LOST UINT64_C(1) /* a member, since it was last assembled */
#define GANG_WANTS_HELP UINT64_C(2)
#define GANG_HAS_WANTED_HELP UINT64_C(4) /* in this call */
#define GANG_SIZE UINT64_C(8)
#define GANG_CALL (GANG_SIZE << 17)

#define MOST_MEMBERS ((size_t)1 << 16)
#define MEMBER_BLOCKS 17

struct gang {
    CACHE_ALIGNED ATOMIC(uint64_t) word;
    struct gang_call call; /* published by the word, as is the next */
    fp_mode fp;

    CACHE_ALIGNED ATOMIC(uint64_t) passed; /* the number of the last barrier */

    CACHE_ALIGNED ATOMIC(size_t) sleepers;
    ATOMIC(size_t) waking; /* see gang_wait.h, also for the next */
    ATOMIC(int64_t) woken_at;

    CACHE_ALIGNED ATOMIC(int64_t) spin_ns; /* relaxed, as is the next: either value will do */
    ATOMIC(bool) keeps_threads;
    ATOMIC(int64_t) yields_resume_at;
    ATOMIC(int64_t) suspension_ns; /* of yields, the last time */
    struct sched *sched;
    /* Block n > 0 has 2^(n - 1) members, so that none ever moves. A word that counts a member
     * publishes its block, and so does its request. */
    struct gang_member *blocks[MEMBER_BLOCKS];

    /* The leader's */
    CACHE_ALIGNED ATOMIC(bool) is_taken;
    ATOMIC(const void *) last_leader; /* a hint */
    ATOMIC(struct gang *) next;
    size_t least_stack; /* constant, as is the next */
    bool shuns_workers;
    size_t capacity;
    size_t assembled;  /* so many are present, unless the word says that it may have lost one */
    size_t assembling; /* the size, for workers that are answering */
};

/* A pool's. Empty when zeroed, but for `sched`. */
struct gangs {
    struct sched *sched;
    ATOMIC(struct gang *) first;
};

static inline size_t gang_size_in(uint64_t word)
{
    return (size_t)(word % GANG_CALL / GANG_SIZE);
}

static inline bool gang_is_same_call(uint64_t word, uint64_t other)
{
    return word / GANG_CALL == other / GANG_CALL;
}

static inline unsigned gang_block_of(size_t index)
{
    return index == 0 ? 0 : 64 - (unsigned)__builtin_clzll(index);
}

static inline struct gang_member *gang_member_at(const struct gang *gang, size_t index)
{
    unsigned block = gang_block_of(index);
    return &gang->blocks[block][index - ((size_t)1 << block >> 1)];
}

static inline struct gang_member *gang_leader(const struct gang *gang)
{
    return gang->blocks[0];
}
