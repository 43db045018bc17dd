/* job.h: running a claimed job, and the one path by which every job ends. */
#pragma once

#include "executor/termination.h"

/* future_create(), for a job of this pool. */
skua_future *job_record(struct executor *executor, const skua_job *job, size_t size,
                        bool with_handle);

void job_run_on_worker(struct worker *worker, struct item item);

/* Accept a job that will never see the queue, unless the pool is shut down. The caller must deal
 * with it, and drop the reference either way. */
bool job_accept(struct executor *executor, struct item item, struct job_reference *reference);

enum runner {
    RUN_BY_WAITER, /* in the pool's stead, with the hooks */
    RUN_BY_CALLER  /* under SKUA_CALLER_RUNS, without them */
};

/* Run it on this thread, in the pool, under its own stop request. It stops at `shared` too, unless
 * that is NULL, and then counts as cancelled while it ran. With a job reference, like the rest. */
void job_run_here(struct executor *executor, struct item item, enum runner runner,
                  struct stop *shared);

/* Run it on a deputy (spares.h), or here if no thread can be had. A reservation is used up. */
void job_deputise(struct executor *executor, skua_future *future, bool is_reserved);

/* End it without running it: count it, release it and settle it. */
void job_end(struct executor *executor, struct item item, skua_job_state outcome, int code);

/* The same for what timers_queue() or timers_repeat() has returned. */
void job_end_unless_waiting(skua_future *future, skua_job_state state);

/* job_end(), as cancelled, but with receive() in the place of its release callback. */
void job_hand_back(struct executor *executor, struct item item,
                   void (*receive)(const skua_job *job, void *arg), void *arg);

/* skua_future_remove(), for a future that has a job. */
bool job_cancel_if_waiting(skua_future *future);

/* Cancel the oldest waiting job that is just this function and argument. */
bool job_remove(struct executor *executor, struct item item);

/* --- For a waiter, which has a handle. The first two say whether the job was still waiting. --- */

bool job_run_if_waiting(skua_future *future, struct stop *shared);
bool job_deputise_if_waiting(skua_future *future, bool is_reserved);

/* If it is still queued in a pool that this thread is running in, run the oldest job there that has
 * the same function and priority. That may be this one. */
void job_run_oldest_like(skua_future *future, struct erase_cursor *cursor);

/* --- What this thread is running --- */

/* The innermost job, if that has a record. */
skua_future *job_current(void);

/* Whether that job has submitted this one, or has passed it to the next. */
bool job_is_child(skua_future *future);
void job_note_child(skua_future *future);

/* The innermost job with a record that it is running, or running a task of; or NULL. */
skua_future *job_enclosing(void);

/* Whether it computes under the request of job_current(), and not under that of a group inside. */
bool job_is_under_own_stop(void);

/* The jobs that run on top of another's call. */
struct nesting {
    unsigned depth;
    unsigned older_in_a_row; /* of the innermost: each was queued before the one that it lies on */
};

struct nesting job_nesting(void);

/* In a forked child, whose thread runs no job. */
void job_leave_inherited(void);
