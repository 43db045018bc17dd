/* watch.h: being told when a future has settled. */
#ifndef SKUA_EXECUTOR_WATCH_H
#define SKUA_EXECUTOR_WATCH_H

#include "executor/future.h"

struct watcher {
    /* Called once. It owns a handle of `future`, which it must release, and may free itself. */
    void (*notify)(struct watcher *self, skua_future *future);
    /* Whether it may run the program's code, and so settle further futures. The call of such a
     * watcher is put off if too many are on the stack already. */
    bool may_recurse;

    skua_future *future;
    struct watcher *next;
};

/* The caller has a handle, and keeps it. If the future has settled, the call comes from here. */
void watch(skua_future *future, struct watcher *watcher);

/* By the settler of a watched future, as its last touch. */
void watch_notify_all(skua_future *future);

#endif
