/* team_record.h: a team's memory, and how searchers find it. team.h says how a team works.
 *
 * T3  Like a scope (S2), a team record is reused, and stays a team until it is freed through RCU.
 *     Each use has a number, so a join that was decided for an earlier one fails.
 * T4  A thread's first few records are on a list, which searchers read whole. The others are
 *     leaves of its tree, and flagged there while TEAM_WANTED is set, but for moments that end in a
 *     wake-up.
 */
#pragma once

#include "os/memory.h"
#include "sched/steal/scope.h"
#include "sched/teams/team_tree.h"
#include "sync/age.h"

/* A team's word: whether help is wanted, the count of helpers, and the number of the use. In a team
 * that has shares (shares.h) the count is that of its homes, and the word stays as it is. */
#define TEAM_WANTED UINT64_C(1)
#define TEAM_HELPER UINT64_C(2)
#define TEAM_HAS_SHARES (UINT64_C(1) << 18)
#define TEAM_IS_LIMITED (UINT64_C(1) << 19) /* see struct share_plan */
#define TEAM_USE (UINT64_C(1) << 20)

#define SOON_READ 3

struct team {
    ATOMIC(uint64_t) word;
    ATOMIC(uint32_t) max_helpers;
    ATOMIC(uint16_t) shares_in_use;
    ATOMIC(uint32_t) first; /* of the range that the shares divide, as is the next */
    ATOMIC(uint32_t) end;
    struct age age;
    void *work;
    ATOMIC(const void *) soon_read[SOON_READ]; /* see shares_prefetch() */

    /* Seldom written */
    CACHE_ALIGNED ATOMIC(struct team *) next; /* on the list */
    bool is_listed;                           /* constant (T4) */
    void (*help)(void *work);
    const char *name; /* on a timeline */
    ATOMIC(struct share_array *) share_array;

    CACHE_ALIGNED struct scope scope; /* around the helpers' work. Its `waiter` is the owner */

    /* The owner's, but for the leaf */
    struct scope *own_scope; /* of the owner's share */
    uint64_t last_use;
    struct retired *kept; /* see team_keep() */
    bool has_own_stop;
    struct team *next_spare;
    struct tree_link leaf;
};

/* One thread's records, open or not, as searchers see them. Empty when zeroed. */
struct team_list {
    ATOMIC(struct team *) first;
    struct team_tree tree;
};

/* The same, as their owner does. */
struct team_store {
    struct team *last_listed;
    struct team *listed_spares;
    struct team *tree_spares;
    unsigned listed;
    unsigned tree_spare_count;
};

/* --- The owner --- */

/* NULL if memory has run out. */
struct team *team_take_record(struct team_store *store, struct team_list *list);

/* True if that hid another team for a moment (T4). */
bool team_return_record(struct team_store *store, struct team *team, struct reaper *reaper);

void team_free_records(struct team_store *store, struct team_list *list);

/* --- A searcher, in a read section --- */

/* Every team of the list that wants help, and perhaps others, until NULL. */
static inline struct team *team_first(struct team_list *list)
{
    /* seq_cst, here and below: pairs with make_record(), for the reason in table.c. */
    return LOAD(list->first, SEQ_CST);
}

static inline struct team *team_next(struct team_list *list, struct team *team)
{
    struct team *next = LOAD(team->next, SEQ_CST);
    if (next)
        return next;
    struct tree_link *leaf = team->is_listed ? tree_first(&list->tree) : tree_next(&team->leaf);
    return leaf ? CONTAINER_OF(leaf, struct team, leaf) : NULL;
}

static inline size_t team_helpers(uint64_t word)
{
    return (size_t)(word % TEAM_HAS_SHARES / TEAM_HELPER);
}

static inline uint64_t team_word(struct team *team)
{
    return LOAD(team->word, SEQ_CST); /* seq_cst: pairs with team_advertise() and shares_open() */
}

/* Of a team that has no shares. */
static inline bool team_has_vacancy(struct team *team, uint64_t word)
{
    /* relaxed: published by TEAM_WANTED. If it belongs to a later use, the join fails. */
    return (word & TEAM_WANTED) && team_helpers(word) < LOAD(team->max_helpers, RELAXED);
}
