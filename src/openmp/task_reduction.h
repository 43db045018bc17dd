/* task_reduction.h: each member's private copies of the variables that tasks reduce. */
#pragma once

#include "openmp/member.h"

/* The compiler's array. Its own code initialises the copies, and combines them. */
struct reductions {
    uintptr_t count;
    uintptr_t bytes_per_member;
    union {
        uintptr_t alignment; /* as it comes */
        char *copies;        /* as it is left; NULL if there are none */
    };
    uintptr_t allocator;
    struct reductions *next; /* always NULL so far */
    uintptr_t unused[2];
    struct reduced {
        void *original;
        uintptr_t offset; /* among a member's copies */
        uintptr_t unused;
    } variables[];
};

/* Give the member's innermost taskgroup these reductions. */
void reductions_register(struct member *member, struct reductions *reductions);

struct shared_copies {
    ATOMIC(struct shared_copies *) next;
    bool has_ended; /* member 0's. A scope outlasts the constructs inside it. */
};
