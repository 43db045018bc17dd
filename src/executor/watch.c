#include "executor/watch.h"

#include "os/backoff.h"
#include "os/guard.h"
#include "os/memory.h"
#include "os/thread_local.h"

#include <skua/later.h>
#include <string.h>

/* Watchers that set off watchers nest this deep. Further ones are put off until those return. */
#define MAX_NESTING 16

/* A future's `watchers` is its oldest one, NULL, or one of these. */
static struct watcher locked; /* for a few instructions */
static struct watcher closed; /* by the settler, for good */

struct backlog {
    struct watcher *first;
    struct watcher *last;
};

static THREAD_LOCAL struct {
    unsigned nesting;
    struct backlog follow_ups;
    struct backlog callbacks;
} calls;

/* The oldest watcher, NULL or `closed`. Unless it is that, the list now holds `mark`. */
static struct watcher *take_list(skua_future *future, struct watcher *mark)
{
    struct backoff backoff = {0};
    for (;;) {
        /* acquire, acq_rel and release, here and in put_list(): pair with each other, for the
         * watchers and for the outcome. */
        struct watcher *oldest = LOAD(future->watchers, ACQUIRE);
        if (oldest == &locked)
            backoff_wait(&backoff);
        else if (oldest == &closed || CAS(future->watchers, oldest, mark, ACQ_REL))
            return oldest;
    }
}

static void put_list(skua_future *future, struct watcher *oldest)
{
    STORE(future->watchers, oldest, RELEASE);
}

static void append(struct backlog *backlog, struct watcher *watcher)
{
    watcher->next = NULL;
    *(backlog->first ? &backlog->last->next : &backlog->first) = watcher;
    backlog->last = watcher;
}

static struct watcher *take_first(struct backlog *backlog)
{
    struct watcher *first = backlog->first;
    if (first)
        backlog->first = first->next;
    return first;
}

static bool call_first(struct backlog *backlog)
{
    struct watcher *watcher = take_first(backlog);
    if (watcher)
        GUARDED(watcher->notify(watcher, watcher->future));
    return watcher != NULL;
}

static void work_off_backlog(void)
{
    if (calls.nesting == MAX_NESTING)
        return;
    calls.nesting++;
    while (call_first(&calls.follow_ups) || call_first(&calls.callbacks))
        continue;
    calls.nesting--;
}

void watch_catch_up(void)
{
    while (call_first(&calls.follow_ups))
        continue;
}

void watch_forget_backlog(void)
{
    memset(&calls, 0, sizeof calls);
}

/* Tell the watcher, or else add it to the backlog. */
static void tell(struct watcher *watcher, struct backlog *callbacks)
{
    if (watcher->kind == WATCHER_BRIEF)
        watcher->notify(watcher, watcher->future);
    else
        append(watcher->kind == WATCHER_FOLLOW_UP ? &calls.follow_ups : callbacks, watcher);
}

void watch(skua_future *future, struct watcher *watcher)
{
    watcher->future = future_retain(future);
    struct watcher *oldest = future_expect_watcher(future) ? take_list(future, &locked) : &closed;
    if (oldest == &closed) {
        tell(watcher, &calls.callbacks);
        work_off_backlog();
        return;
    }
    watcher->next = oldest ? oldest : watcher;
    watcher->previous = oldest ? oldest->previous : watcher;
    watcher->next->previous = watcher->previous->next = watcher;
    put_list(future, watcher->next);
}

bool unwatch(skua_future *future, struct watcher *watcher)
{
    struct watcher *oldest = take_list(future, &locked);
    if (oldest == &closed)
        return false;
    bool is_listed = watcher->previous != NULL;
    if (is_listed) {
        watcher->previous->next = watcher->next;
        watcher->next->previous = watcher->previous;
        if (oldest == watcher)
            oldest = watcher->next == watcher ? NULL : watcher->next;
    }
    put_list(future, oldest);
    return is_listed;
}

void watch_notify_all(skua_future *future)
{
    struct watcher *watcher = take_list(future, &closed);
    if (watcher)
        watcher->previous->next = NULL;
    future_watchers_taken(future);
    struct backlog callbacks = {0};
    for (struct watcher *next; watcher; watcher = next) {
        next = watcher->next;
        tell(watcher, &callbacks);
    }
    /* One at a time, so that each callback has returned before the next begins. */
    do {
        watcher = take_first(&callbacks);
        if (watcher)
            append(&calls.callbacks, watcher);
        work_off_backlog();
    } while (callbacks.first);
}

struct callback {
    struct watcher watcher;
    void (*fn)(skua_future *future, void *arg);
    void *arg;
};

static void run_callback(struct watcher *watcher, skua_future *future)
{
    struct callback *callback = CONTAINER_OF(watcher, struct callback, watcher);
    callback->fn(future, callback->arg);
    free(callback);
    skua_future_release(future);
}

skua_status skua_future_on_done(skua_future *future,
                                void (*callback)(skua_future *future, void *arg), void *arg)
{
    if (!future || !callback)
        return SKUA_INVALID;
    if (future_is_orphaned(future))
        return SKUA_SHUTDOWN;
    struct callback *record = (struct callback *)malloc(sizeof *record);
    if (!record)
        return SKUA_NO_RESOURCES;
    *record = (struct callback){{.notify = run_callback, .kind = WATCHER_CALLBACK}, callback, arg};
    watch(future, &record->watcher);
    return SKUA_OK;
}
