#include "executor/continuation.h"

#include "os/backoff.h"
#include "os/guard.h"
#include "os/memory.h"
#include "os/thread_local.h"

#include <skua/later.h>
#include <string.h>

/* Continuations that set off continuations nest this deep. Further ones are put off until those
 * return. */
#define MAX_NESTING 16

/* A future's `continuations` is its oldest one, NULL, or one of these. */
static struct continuation locked; /* for a few instructions */
static struct continuation closed; /* by the settler, for good */

struct backlog {
    struct continuation *first;
    struct continuation *last;
};

static THREAD_LOCAL struct {
    unsigned nesting;
    struct backlog follow_ups;
    struct backlog callbacks;
} calls;

/* The oldest continuation, NULL or `closed`. Unless it is that, the list now holds `sentinel`. */
static struct continuation *take_list(skua_future *future, struct continuation *sentinel)
{
    struct backoff backoff = {0};
    for (;;) {
        /* acquire, acq_rel and release, here and in put_list(): pair with each other, for the
         * continuations and for the outcome. */
        struct continuation *oldest = LOAD(future->continuations, ACQUIRE);
        if (oldest == &locked)
            backoff_wait(&backoff);
        else if (oldest == &closed || CAS(future->continuations, oldest, sentinel, ACQ_REL))
            return oldest;
    }
}

static void put_list(skua_future *future, struct continuation *oldest)
{
    STORE(future->continuations, oldest, RELEASE);
}

static void append(struct backlog *backlog, struct continuation *continuation)
{
    continuation->next = NULL;
    *(backlog->first ? &backlog->last->next : &backlog->first) = continuation;
    backlog->last = continuation;
}

static struct continuation *take_first(struct backlog *backlog)
{
    struct continuation *first = backlog->first;
    if (first)
        backlog->first = first->next;
    return first;
}

static bool call_first(struct backlog *backlog)
{
    struct continuation *continuation = take_first(backlog);
    if (continuation)
        GUARDED(continuation->notify(continuation, continuation->future));
    return continuation != NULL;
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

void continuations_catch_up(void)
{
    while (call_first(&calls.follow_ups))
        continue;
}

void continuations_forget_backlog(void)
{
    memset(&calls, 0, sizeof calls);
}

/* Tell the continuation, or else add it to the backlog. */
static void tell(struct continuation *continuation, struct backlog *callbacks)
{
    if (continuation->kind == CONTINUATION_BRIEF)
        continuation->notify(continuation, continuation->future);
    else
        append(continuation->kind == CONTINUATION_FOLLOW_UP ? &calls.follow_ups : callbacks,
               continuation);
}

void continuation_call(skua_future *future, struct continuation *continuation)
{
    continuation->future = future;
    tell(continuation, &calls.callbacks);
    work_off_backlog();
}

void continuation_add(skua_future *future, struct continuation *continuation)
{
    continuation->future = future_retain(future);
    struct continuation *oldest =
        future_expect_continuation(future) ? take_list(future, &locked) : &closed;
    if (oldest == &closed) {
        continuation_call(future, continuation);
        return;
    }
    continuation->next = oldest ? oldest : continuation;
    continuation->previous = oldest ? oldest->previous : continuation;
    continuation->next->previous = continuation->previous->next = continuation;
    put_list(future, continuation->next);
}

bool continuation_remove(skua_future *future, struct continuation *continuation)
{
    struct continuation *oldest = take_list(future, &locked);
    if (oldest == &closed)
        return false;
    bool is_listed = continuation->previous != NULL;
    if (is_listed) {
        continuation->previous->next = continuation->next;
        continuation->next->previous = continuation->previous;
        if (oldest == continuation)
            oldest = continuation->next == continuation ? NULL : continuation->next;
    }
    put_list(future, oldest);
    return is_listed;
}

void continuations_run_all(skua_future *future)
{
    struct continuation *continuation = take_list(future, &closed);
    if (continuation)
        continuation->previous->next = NULL;
    future_continuations_taken(future);
    struct backlog callbacks = {0};
    for (struct continuation *next; continuation; continuation = next) {
        next = continuation->next;
        tell(continuation, &callbacks);
    }
    /* One at a time, so that each callback has returned before the next begins. */
    do {
        continuation = take_first(&callbacks);
        if (continuation)
            append(&calls.callbacks, continuation);
        work_off_backlog();
    } while (callbacks.first);
}

struct callback {
    struct continuation continuation;
    void (*fn)(skua_future *future, void *arg);
    void *arg;
};

static void run_callback(struct continuation *continuation, skua_future *future)
{
    struct callback *callback = CONTAINER_OF(continuation, struct callback, continuation);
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
    *record =
        (struct callback){{.notify = run_callback, .kind = CONTINUATION_CALLBACK}, callback, arg};
    continuation_add(future, &record->continuation);
    return SKUA_OK;
}
