#include "executor/watch.h"

#include "os/memory.h"
#include "os/thread.h"

#include <skua/later.h>

#define MAX_NESTING 16

/* Stands in for the list once the settler has taken it. */
static struct watcher closed;

static THREAD_LOCAL struct {
    unsigned nesting;
    struct watcher *first_put_off;
    struct watcher *last_put_off;
} calls;

static void call(struct watcher *watcher)
{
    if (!watcher->may_recurse) {
        watcher->notify(watcher, watcher->future);
        return;
    }
    watcher->next = NULL;
    if (calls.first_put_off)
        calls.last_put_off->next = watcher;
    else
        calls.first_put_off = watcher;
    calls.last_put_off = watcher;
    if (calls.nesting == MAX_NESTING)
        return;

    calls.nesting++;
    while ((watcher = calls.first_put_off)) {
        calls.first_put_off = watcher->next;
        watcher->notify(watcher, watcher->future);
    }
    calls.nesting--;
}

void watch(skua_future *future, struct watcher *watcher)
{
    watcher->future = future_retain(future);
    /* acquire and acq_rel: pair with each other and with the exchange below, for the watchers and
     * for the outcome. */
    watcher->next = future_expect_watcher(future) ? LOAD(future->watchers, ACQUIRE) : &closed;
    while (watcher->next != &closed)
        if (CAS(future->watchers, watcher->next, watcher, ACQ_REL))
            return;
    call(watcher);
}

void watch_notify_all(skua_future *future)
{
    struct watcher *oldest = NULL;
    struct watcher *newest = EXCHANGE(future->watchers, &closed, ACQ_REL);
    for (struct watcher *older; newest; newest = older) {
        older = newest->next;
        newest->next = oldest;
        oldest = newest;
    }
    for (struct watcher *next; oldest; oldest = next) {
        next = oldest->next;
        call(oldest);
    }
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
    record->watcher.notify = run_callback;
    record->watcher.may_recurse = true;
    record->fn = callback;
    record->arg = arg;
    watch(future, &record->watcher);
    return SKUA_OK;
}
