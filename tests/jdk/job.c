#include "jdk/job.h"

#include "support/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct job jobs[MAX_JOBS];
_Thread_local bool taking_step;

static const char running[] = "running";

static char started[MAX_JOBS];
static atomic_size_t started_count;

static void wait_at_gate(struct job *job)
{
    for (;;) {
        CHECK(sem_wait(&job->gate) == 0);
        if (job->leaving)
            return;
        job->action(job->action_arg);
        CHECK(sem_post(&job->action_done) == 0);
    }
}

int job_body(void *arg)
{
    struct job *job = arg;
    size_t position = started_count++;
    CHECK(position < MAX_JOBS);
    started[position] = job->name;
    if (taking_step) {
        job->progress = "inline";
    } else {
        if (job->gated || job->sleeps)
            job->progress = running;
        if (job->gated)
            wait_at_gate(job);
        if (job->sleeps)
            CHECK(skua_sleep(SKUA_FOREVER) == SKUA_STOPPED);
        job->progress = skua_stop_requested() ? "stopped" : "ran";
    }
    return job->fails ? job->name : 0;
}

static void release(void *arg)
{
    struct job *job = arg;
    job->releases++;
}

struct job *job_named(const char *name)
{
    if (name[0] < 'A' || name[0] > 'Z' || name[1] != '\0')
        FAIL("a job's name must be a capital letter, not '%s'", name);
    return &jobs[name[0] - 'A'];
}

skua_job job_create(const char *name, const char *kind)
{
    struct job *job = job_named(name);
    CHECK(!job->name);
    job->name = name[0];
    job->gated = strstr(kind, "gated") != NULL;
    job->sleeps = strcmp(kind, "sleeper") == 0;
    job->fails = strstr(kind, "failing") != NULL;
    job->progress = "unstarted";
    CHECK(sem_init(&job->gate, 0, 0) == 0 && sem_init(&job->action_done, 0, 0) == 0);
    return (skua_job){.fn = job_body, .arg = job, .release = release};
}

void job_open(struct job *job)
{
    job->leaving = true;
    CHECK(sem_post(&job->gate) == 0);
}

void job_expect_stop(struct job *job)
{
    if (job->sleeps)
        job->leaving = true;
}

void job_perform(struct job *job, void (*action)(void *), void *arg)
{
    CHECK(job->gated && job->progress == running);
    job->action = action;
    job->action_arg = arg;
    CHECK(sem_post(&job->gate) == 0 && sem_wait(&job->action_done) == 0);
}

size_t jobs_blocked(void)
{
    size_t count = 0;
    for (struct job *job = jobs; job < jobs + MAX_JOBS; job++)
        count += job->progress == running && !job->leaving;
    return count;
}

static int compare_names(const void *a, const void *b)
{
    return memcmp(a, b, 1);
}

void jobs_print_started(bool sorted)
{
    size_t count = atomic_exchange(&started_count, 0);
    if (sorted)
        qsort(started, count, 1, compare_names);
    printf(" started=%.*s", (int)count, started);
}

void jobs_clear(void)
{
    for (struct job *job = jobs; job < jobs + MAX_JOBS; job++) {
        if (job->releases != job->releases_due)
            FAIL("%c was released %u times, not %u", job->name, job->releases, job->releases_due);
        skua_future_release(job->future);
        *job = (struct job){0};
    }
    started_count = 0;
}
