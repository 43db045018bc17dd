/* glib.c: GThreadPool, with threads of its own. Its queue has no bound. */
#include "harness/contestant.h"
#include "harness/support.h"

#include <glib.h>
#include <stdatomic.h>

static GThreadPool *pool;

/* A GThreadPool has one function, and a workload has one too, so no job needs an allocation. */
static _Atomic(job_fn *) only_job;

/* Stands for a NULL argument, which the pool refuses. */
static char no_arg;

static void run_job(void *arg, void *unused)
{
    (void)unused;
    atomic_load (&only_job)(arg == &no_arg ? NULL : arg);
}

static void start(const struct trial *trial)
{
    GError *error = NULL;
    pool = g_thread_pool_new(run_job, NULL, (int)trial->threads, TRUE, &error);
    if (error)
        fail("g_thread_pool_new: %s", error->message);
}

static void execute(job_fn *job, void *arg)
{
    if (atomic_load(&only_job) != job)
        atomic_store(&only_job, job);
    if (!g_thread_pool_push(pool, arg ? arg : &no_arg, NULL))
        fail("g_thread_pool_push failed");
}

struct contestant this_contestant(void)
{
    return (struct contestant){.start = start, .execute = execute};
}
