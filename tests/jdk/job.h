/* job.h: a scenario's jobs on Skua. Job.java is their twin. */
#ifndef JDK_JOB_H
#define JDK_JOB_H

#include <semaphore.h>
#include <skua.h>
#include <stdatomic.h>

struct job {
    char name; /* a capital letter, or 0 while the job does not exist */
    bool gated;
    bool sleeps;
    bool fails;
    skua_future *future;
    unsigned releases_due;

    _Atomic(const char *) progress;
    atomic_uint releases;
    atomic_bool leaving; /* its gate is open, or it is a sleeper that has been asked to stop */

    sem_t gate;
    sem_t action_done;
    void (*action)(void *); /* the two semaphores order this and its argument */
    void *action_arg;
};

enum {
    MAX_JOBS = 26
};

extern struct job jobs[MAX_JOBS];

/* While this is set, a job that runs on this thread is inside a step's call, and does not block. */
extern _Thread_local bool taking_step;

int job_body(void *arg);

skua_job job_create(const char *name, const char *kind);

struct job *job_named(const char *name);

void job_open(struct job *job);

/* Note that the job has been asked to stop, so that a sleeper is expected to end. */
void job_expect_stop(struct job *job);

/* Have a job that is waiting at its gate call action(arg), and wait for that. */
void job_perform(struct job *job, void (*action)(void *), void *arg);

/* How many are running, and will stay so until another step. */
size_t jobs_blocked(void);

/* Print the names of those that have started since the last call. The pool must be quiet. */
void jobs_print_started(bool sorted);

/* Once their pool is gone: check that each was released as often as is due, and forget them. */
void jobs_clear(void);

#endif
