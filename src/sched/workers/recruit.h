/* recruit.h: asking one particular worker to do something.
 *
 * A worker has room for one request, and looks at it between two pieces of work. Nobody can take a
 * worker from outside, as that would cost every worker an exchange whenever it found work.
 *
 * RQ1  A request that has been posted is answered once, unless its poster withdraws it first.
 * RQ2  A worker that shows as idle will soon answer, or show as busy. It may become busy without
 *      having seen a request, and tells nobody, so a poster that cannot wait must look again.
 */
#pragma once

#include "sched/steal/victim.h"

#include <stddef.h>

struct sched;
struct worker;

struct request_for_worker {
    /* On the worker, which counts as busy. If it is leaving the pool, `is_accepted` is false. */
    void (*answer)(struct request_for_worker *request, bool is_accepted);
    bool is_brief; /* so that it may delay a job which counts on this worker */
};

/* A posted request's address has this added if it is brief, which then shows without a read. */
#define BRIEF_REQUEST ((uintptr_t)1)

/* In place of a request, in a worker that has left. */
#define NO_MORE_REQUESTS ((struct request_for_worker *)2)

static inline void request_answer(struct request_for_worker *posted, bool is_accepted)
{
    struct request_for_worker *request =
        (struct request_for_worker *)((uintptr_t)posted & ~BRIEF_REQUEST);
    request->answer(request, is_accepted);
}

enum availability {
    WORKER_IDLE,
    WORKER_STARTING, /* in the program's hook, which may take any time */
    WORKER_BUSY
};

/* A worker's part. When zeroed it is idle. */
struct recruitment {
    ATOMIC(struct request_for_worker *) request;
    ATOMIC(struct request_for_worker *) keeper; /* only compared */
    ATOMIC(int) availability;
};

/* --- Any thread. Workers go by their numbers, as they may leave at any time. --- */

/* No worker has this number or a greater one. */
size_t recruit_end(struct sched *sched);

/* One that does not exist is busy. */
enum availability recruit_availability(struct sched *sched, size_t number);

enum posting {
    POSTED,
    WORKER_IS_ASKED, /* by another request */
    WORKER_IS_GONE
};

enum posting recruit_post(struct sched *sched, size_t number, struct request_for_worker *request);

/* Wake the worker, if it still has this request. */
void recruit_wake(struct sched *sched, size_t number, const struct request_for_worker *request);

/* False if it is too late, and an answer is on its way. */
bool recruit_withdraw(struct sched *sched, size_t number, struct request_for_worker *request);

/* Mark a worker as belonging to `request`, between its postings too. This binds only those who ask.
 * False if it belongs to another. */
bool recruit_keep(struct sched *sched, size_t number, struct request_for_worker *request);
void recruit_let_go(struct sched *sched, size_t number, struct request_for_worker *request);

/* Start a worker if the pool is below its core size or its width. */
bool recruit_start_worker(struct sched *sched);

/* --- A worker, of itself --- */

/* relaxed: RQ2 lets it be late. */
static inline void recruitment_show(struct recruitment *own, enum availability availability)
{
    STORE(own->availability, (int)availability, RELAXED);
}

/* relaxed: recruit_serve() decides, and an event count's epoch orders it after a wake-up. */
static inline bool recruitment_is_asked(struct recruitment *own)
{
    return LOAD(own->request, RELAXED) != NULL;
}

/* Answer its request, if it still has one and no job counts on it. True if it has. */
bool recruit_serve(struct worker *worker);

/* The same for a brief one only, from inside other work. The caller need not be a worker. */
void recruit_serve_brief(struct sched *sched);

/* It will take no more requests. Another thread may say so of one that could not be started. */
static inline void recruitment_close(struct recruitment *own)
{
    recruitment_show(own, WORKER_BUSY);
    /* seq_cst: see recruit.c. */
    struct request_for_worker *request = EXCHANGE(own->request, NO_MORE_REQUESTS, SEQ_CST);
    if (request)
        request_answer(request, false);
}

/* This thread's number as a worker of `sched`, or NO_WORKER. */
size_t recruit_own_number(const struct sched *sched);

/* This thread's part. It must be a worker of `sched`. */
struct recruitment *recruit_own(const struct sched *sched);

/* For a worker that idles inside an answer: whether it should go back to the pool. */
bool recruit_is_wanted_back(struct sched *sched, struct recruitment *own);

/* One of the reasons for that, which reads nothing that a visitor writes. */
bool recruit_has_waiting_job(struct sched *sched);
