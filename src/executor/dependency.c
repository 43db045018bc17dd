#include "executor/dependency.h"

#include "executor/timers.h"
#include "os/hazard.h"

#include <stdlib.h>

#define FIRST_CAPACITY 16

/* Of any chain that a search has passed. They are rare, so the whole process shares one count. */
static struct {
    ATOMIC(uint64_t) count;
    ATOMIC(uint64_t) parkers;
} cuts;

/* Every access to `dependency` is seq_cst. Clearing it pairs with the hazard in dependency_get(),
 * and setting it with future_follow(): either a searcher sees it, or we see the searcher. */
skua_future *dependency_set(skua_future *future, skua_future *other)
{
    skua_future *replaced = EXCHANGE(future->dependency, other, SEQ_CST);
    if (other)
        future_wake_followers(future);
    if (replaced)
        hazard_wait(future);
    return replaced;
}

static skua_future *dependency_get(skua_future *future)
{
    if (!LOAD(future->dependency, SEQ_CST))
        return NULL;
    hazard_protect(future);
    skua_future *other = LOAD(future->dependency, SEQ_CST);
    if (other)
        future_retain(other);
    hazard_clear(future);
    return other;
}

void dependency_leave_leader(skua_future *future)
{
    skua_future *leader = dependency_get(future);
    if (leader && continuation_remove(leader, &deferred_job_of(future)->continuation)) {
        dependency_set(future, NULL);
        skua_future_release(leader); /* as follow() would have */
        skua_future_release(future);
    }
    skua_future_release(leader);
}

skua_future *dependency_get_pending(skua_future *future)
{
    skua_future *other = dependency_get(future);
    if (!other || !future_has_settled(other, NULL))
        return other;
    skua_future_release(other);
    return NULL;
}

void dependency_note_cut(skua_future *follow_up)
{
    /* seq_cst: pairs with watch_for_cut(). Either we see the search, or it sees no leader. */
    if (LOAD(deferred_job_of(follow_up)->is_watched, SEQ_CST)) {
        FETCH_ADD(cuts.count, 1, SEQ_CST); /* seq_cst: pairs with follow_cuts() */
        parkers_notify(&cuts.parkers);
    }
}

/* Before a search looks at the follow-up's leader. */
static void watch_for_cut(struct dependency_path *path, skua_future *follow_up)
{
    if (deferred_job_of(follow_up)->runs_always) {
        path->may_be_cut = true;
        STORE(deferred_job_of(follow_up)->is_watched, true, SEQ_CST);
    }
}

/* After a search: have `parker` woken by the next cut, or at once if there has been one. */
static void follow_cuts(const struct dependency_path *path, struct parker *parker)
{
    if (!parker || !path->may_be_cut)
        return;
    parkers_register(&cuts.parkers, parker);
    if (LOAD(cuts.count, SEQ_CST) != path->cuts)
        parkers_notify(&cuts.parkers);
}

static bool awaits_leader(skua_future *future)
{
    return future->kind == JOB_FOLLOW_UP && skua_future_state(future) == SKUA_JOB_WAITING;
}

static void shorten(struct dependency_path *path, size_t length)
{
    while (path->length > length)
        skua_future_release(path->links[--path->length]);
}

void dependency_remember(struct dependency_path *path, skua_future *link)
{
    if (path->length == path->capacity) {
        size_t capacity = path->capacity > 0 ? 2 * path->capacity : FIRST_CAPACITY;
        skua_future **links = reallocarray(path->links, capacity, sizeof(skua_future *));
        if (!links)
            return;
        path->links = links;
        path->capacity = capacity;
    }
    path->links[path->length++] = future_retain(link);
}

uint64_t dependency_search_number(struct dependency_path *path)
{
    static ATOMIC(uint64_t) searches; /* relaxed: it only hands out numbers */
    if (path->search == 0)
        path->search = FETCH_ADD(searches, 1, RELAXED) + 1;
    return path->search;
}

/* False if this search has passed the follow-up before, on its way from another future. */
static bool pass(struct dependency_path *path, skua_future *follow_up)
{
    uint64_t search = dependency_search_number(path);
    return EXCHANGE(deferred_job_of(follow_up)->search, search, RELAXED) != search;
}

/* Exchange a handle of a follow-up for one of the earliest pending link of its chain, or NULL. */
static skua_future *find_first_link(struct dependency_path *path, skua_future *link)
{
    /* acquire: pairs with dependency_note_cut(), so that a new search sees where the cut is. */
    uint64_t cuts_now = LOAD(cuts.count, ACQUIRE);
    bool is_stale = path->may_be_cut && path->cuts != cuts_now;
    path->cuts = cuts_now;
    if (path->length > 0 && (path->links[0] != link || is_stale))
        shorten(path, 0);
    while (path->length > 0 && future_has_settled(path->links[path->length - 1], NULL))
        shorten(path, path->length - 1);
    if (path->length > 0) {
        skua_future_release(link);
        link = path->links[--path->length];
    }

    for (skua_future *leader; awaits_leader(link); link = leader) {
        dependency_remember(path, link); /* if that fails, the next search walks to it again */
        watch_for_cut(path, link);
        leader = dependency_get_pending(link);
        if (!leader)
            break;
        bool is_new = pass(path, link);
        skua_future_release(link);
        if (!is_new) {
            skua_future_release(leader);
            return NULL;
        }
    }
    return link;
}

/* The same, and follow that link. One that has settled by then would never wake us, and the next
 * link is not followed yet. */
static skua_future *follow_first_link(struct dependency_path *path, skua_future *follow_up,
                                      struct parker *parker)
{
    for (;;) {
        skua_future *link = find_first_link(path, future_retain(follow_up));
        follow_cuts(path, parker);
        if (link && link != follow_up) {
            future_follow(link, parker);
            if (future_has_settled(link, NULL)) {
                skua_future_release(link);
                continue;
            }
        }
        skua_future_release(follow_up);
        return link;
    }
}

skua_future *dependency_find(struct dependency_path *path, skua_future *future,
                             struct parker *parker)
{
    /* Jobs that wait for each other in a circle have deadlocked. Brent's method notices that. */
    const skua_future *landmark = NULL;
    future_retain(future);
    for (size_t steps = 1;; steps++) {
        if (awaits_leader(future))
            future = follow_first_link(path, future, parker);
        if (!future || future == landmark)
            return future;
        if ((steps & (steps - 1)) == 0)
            landmark = future;

        future_follow(future, parker);
        skua_future *next = dependency_get_pending(future);
        if (!next)
            return future;
        skua_future_release(future);
        future = next;
    }
}

void dependency_forget(struct dependency_path *path)
{
    if (!path->links)
        return;
    shorten(path, 0);
    free(path->links);
    *path = (struct dependency_path){0};
}
