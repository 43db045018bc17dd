/* dependency.h: what a future is waiting for in turn, so that a waiter can find the job to run.
 *
 * A follow-up depends on its leader, and a running job on the future that it waits for without a
 * time-out. Whoever sets such a dependency keeps a handle of it until it has been cleared.
 *
 * A waiter follows only the first pending link of a chain. A cancel may *cut* the chain further on,
 * and then runs down it, to its end or to a follow-up that runs always. That one comes due while
 * the first link is still pending, so it tells the waiters that have passed such a follow-up.
 */
#pragma once

#include "executor/future.h"

/* `other` may be NULL, to clear it. Returns the one that it replaces. */
skua_future *dependency_set(skua_future *future, skua_future *other);

/* A handle of it, unless there is none or it has settled. */
skua_future *dependency_get_pending(skua_future *future);

/* For a deferred job that is ending. It would otherwise stay in memory as long as its leader. */
void dependency_leave_leader(skua_future *future);

/* For a follow-up that runs always, once its dependency on a cancelled leader has been cleared. */
void dependency_note_cut(skua_future *follow_up);

/* Handles of the chain of follow-ups that was last searched, each the leader of the one before. It
 * lets a waiter run a chain in linear time. Empty when zeroed. */
struct dependency_path {
    skua_future **links;
    size_t length;
    size_t capacity;
    uint64_t search; /* left on the follow-ups that it has passed; 0 until it passes one */
    uint64_t cuts;   /* how many there had been when it was last searched */
    bool may_be_cut; /* it has passed a follow-up that runs always */
};

static inline void dependency_begin_search(struct dependency_path *path)
{
    path->search = 0;
}

/* What tells this search from every other. Never 0. */
uint64_t dependency_search_number(struct dependency_path *path);

/* Add a handle at the end. Without memory it is left out. */
void dependency_remember(struct dependency_path *path, skua_future *link);

/* A handle of the first future from `future` on that depends on no pending one. `parker` is woken
 * when that changes, or that future comes due. NULL if the search has been there already. */
skua_future *dependency_find(struct dependency_path *path, skua_future *future,
                             struct parker *parker);

void dependency_forget(struct dependency_path *path);
