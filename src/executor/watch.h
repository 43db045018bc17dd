/* watch.h: being told when a future has settled. */
#ifndef SKUA_EXECUTOR_WATCH_H
#define SKUA_EXECUTOR_WATCH_H

#include "executor/future.h"

/* A future's watchers are told in this order, and within a kind in the order of their arrival. So
 * the program's code, which may wait for anything, holds up nothing of Skua's. */
enum watcher_kind {
    WATCHER_BRIEF,     /* settles no future */
    WATCHER_FOLLOW_UP, /* may end a job, and so run its release callback and its watchers */
    WATCHER_CALLBACK
};

struct watcher {
    /* Called once. It owns a handle of `future`, which it must release, and may free itself. */
    void (*notify)(struct watcher *self, skua_future *future);
    enum watcher_kind kind;

    skua_future *future;
    struct watcher *next;     /* in a circle, while the future has it */
    struct watcher *previous; /* NULL until then */
};

/* The caller has a handle, and keeps it. If the future has settled, the call comes from here. */
void watch(skua_future *future, struct watcher *watcher);

/* True if the watcher will not be called after all. Its handle is then the caller's, which must
 * have one of its own meanwhile. */
bool unwatch(skua_future *future, struct watcher *watcher);

/* By the settler of a watched future, as its last touch. */
void watch_notify_all(skua_future *future);

/* Before a wait: tell the follow-ups that this thread has yet to come to. */
void watch_catch_up(void);

/* In a forked child: the watchers that this thread has put off are the parent's to call. */
void watch_forget_backlog(void);

#endif
