/* continuation.h: what is called when a future has settled. */
#pragma once

#include "executor/future.h"

/* A future's continuations are told in this order, and within a kind in the order of their arrival.
 * So the program's code, which may wait for anything, holds up nothing of Skua's. */
enum continuation_kind {
    CONTINUATION_BRIEF,     /* settles no future */
    CONTINUATION_FOLLOW_UP, /* may end a job, and so release it and tell its continuations */
    CONTINUATION_CALLBACK
};

struct continuation {
    /* Called once, and may free itself. It owns a handle of `future`. */
    void (*notify)(struct continuation *self, skua_future *future);
    enum continuation_kind kind;

    skua_future *future;
    struct continuation *next;     /* in a circle, while the future has it */
    struct continuation *previous; /* NULL until then */
};

/* The caller has a handle, and keeps it. If the future has settled, the call comes from here. */
void continuation_add(skua_future *future, struct continuation *continuation);

/* True if the continuation will not be called after all. Its handle is then the caller's, which
 * must have one of its own meanwhile. */
bool continuation_remove(skua_future *future, struct continuation *continuation);

/* Call its notify() with `future`, here or as soon as the stack allows, as for a settled future.
 * It gets no handle. */
void continuation_call(skua_future *future, struct continuation *continuation);

/* By the settler of a future that has any, as its last touch. */
void continuations_run_all(skua_future *future);

/* Settle a future that the caller has claimed, and call its continuations. */
static inline void continuations_settle(skua_future *future, skua_job_state outcome, int code)
{
    if (future_settle(future, outcome, code))
        continuations_run_all(future);
}

/* Before a wait: tell the follow-ups that this thread has yet to come to. */
void continuations_catch_up(void);

/* In a forked child: the continuations that this thread has put off are the parent's to call. */
void continuations_forget_backlog(void);
