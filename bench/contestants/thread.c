/* thread.c: no pool. Each job, and each part of a loop but the caller's, gets a new thread. */
#include "harness/contestant.h"
#include "harness/support.h"

#include <semaphore.h>
#include <stdlib.h>

struct part {
    range_fn *body;
    void *arg;
    size_t begin;
    size_t end;
    pthread_t thread;
};

struct job {
    job_fn *fn;
    void *arg;
};

static unsigned threads;
static sem_t vacancies; /* so that no more jobs run at once than in the pools */

static void start(const struct trial *trial)
{
    threads = trial->threads;
    sem_init(&vacancies, 0, threads);
}

static void *run_part(void *arg)
{
    const struct part *part = arg;
    part->body(part->begin, part->end, part->arg);
    return NULL;
}

static void loop(size_t count, range_fn *body, void *arg)
{
    size_t size = tile_size(count, threads);
    struct part parts[threads];
    size_t started = 0;
    for (size_t begin = size; begin < count; begin += size) {
        struct part *part = &parts[started++];
        *part = (struct part){
            .body = body, .arg = arg, .begin = begin, .end = tile_end(begin, size, count)};
        part->thread = start_thread(run_part, part);
    }
    body(0, tile_end(0, size, count), arg);
    while (started > 0)
        pthread_join(parts[--started].thread, NULL);
}

static void *run_job(void *arg)
{
    struct job *job = arg;
    job->fn(job->arg);
    free(job);
    sem_post(&vacancies);
    return NULL;
}

static void execute(job_fn *fn, void *arg)
{
    while (sem_wait(&vacancies) != 0) {
    }
    struct job *job = allocate(1, sizeof *job);
    *job = (struct job){fn, arg};
    pthread_detach(start_thread(run_job, job));
}

struct contestant this_contestant(void)
{
    return (struct contestant){
        .start = start,
        .loop = loop,
        .loops_cannot_nest = true, /* or there would be more threads than the others have */
        .execute = execute,
        .thread_per_job = true,
    };
}
