#include "sched/workers/blocking.h"

#include "sched/span.h"
#include "sched/this_thread.h"
#include "sched/workers/wake.h"

static void make_way(struct thread_context *context)
{
    if (context->is_worker)
        spares_count_absent(context->sched, WORKER_BLOCKED, true);
    wake_step_out(context); /* which looks for work that a spare could do */
}

static void come_back(struct thread_context *context)
{
    wake_step_in(context);
    if (context->is_worker)
        spares_count_absent(context->sched, WORKER_BLOCKED, false);
}

int blocking_run(int (*fn)(void *), void *arg)
{
    for (struct thread_context *context = this_thread.held; context; context = context->next_held) {
        if (context->regions == 0)
            make_way(context);
        context->regions++;
    }

    struct thread_context *current = this_thread.current;
    struct span span = {0};
    if (current)
        span = span_begin(current->sched, ACTIVITY_BLOCKING, (uintptr_t)fn);
    int code = fn(arg);
    if (current)
        span_end(span);

    /* A group may have made the thread enter or leave a pool meanwhile. */
    for (struct thread_context *context = this_thread.held; context; context = context->next_held)
        if (context->regions > 0 && --context->regions == 0)
            come_back(context);
    return code;
}

/* A worker that waits for anything but tasks has seen to its own stand-in. */
static void count_absent(struct thread_context *context, const struct sched *joined, bool begins)
{
    bool joins_here = context->sched == joined;
    if (context->is_worker && joined && context->regions == 0) {
        spares_count_absent(context->sched, joins_here ? WORKER_JOINING : WORKER_JOINING_ELSEWHERE,
                            begins);
    } else if (!context->is_worker && !joins_here) {
        spares_count_absent(context->sched, VISITOR_BLOCKED, begins);
        if (begins && context->regions > 0) /* it has stepped out already */
            wake_if_needed(context->sched);
    }
}

bool blocking_sleep(struct event_count *event_count, uint32_t epoch, int64_t deadline,
                    const struct sched *joined)
{
    for (struct thread_context *context = this_thread.held; context; context = context->next_held) {
        count_absent(context, joined, true);
        wake_step_out(context);
    }
    bool is_notified = event_count_wait(event_count, epoch, deadline);
    for (struct thread_context *context = this_thread.held; context; context = context->next_held) {
        wake_step_in(context);
        count_absent(context, joined, false);
    }
    return is_notified;
}

bool blocking_call_stand_in(void)
{
    struct thread_context *context = thread_worker_context();
    if (!context || context->regions > 0 || !spares_serve_waits(context->sched))
        return false;
    make_way(context);
    context->regions++;
    return true;
}

void blocking_dismiss_stand_in(void)
{
    struct thread_context *context = thread_worker_context();
    context->regions--;
    come_back(context);
}

bool blocking_may_be_overdue(void)
{
    struct thread_context *context = thread_worker_context();
    return context && spares_are_elastic(context->sched);
}

void blocking_count_overdue(bool begins)
{
    struct sched *sched = thread_worker_context()->sched;
    pthread_mutex_lock(&sched->lock);
    sched->workers.spares.overdue += begins ? 1 : SIZE_MAX;
    spares_apply_counts(sched);
    pthread_mutex_unlock(&sched->lock);
    injector_wake_producers(sched->injector);
    wake_if_needed(sched);
}

bool blocking_reserve_deputy(struct sched *sched)
{
    struct spares *spares = &sched->workers.spares;
    pthread_mutex_lock(&sched->lock);
    bool has_one = spares->deputies + spares->reserved < spares->cap &&
                   LOAD(sched->workers.promised, RELAXED) + spares->reserved <
                       LOAD(spares->most_threads, RELAXED);
    spares->reserved += has_one;
    spares_update_max(&sched->workers);
    pthread_mutex_unlock(&sched->lock);
    return has_one;
}

void blocking_unreserve_deputy(struct sched *sched)
{
    pthread_mutex_lock(&sched->lock);
    sched->workers.spares.reserved--;
    spares_update_max(&sched->workers);
    pthread_mutex_unlock(&sched->lock);
    injector_wake_producers(sched->injector);
    wake_if_needed(sched);
}

bool blocking_start_deputy(struct sched *sched, struct item job)
{
    struct spares *spares = &sched->workers.spares;
    pthread_mutex_lock(&sched->lock);
    spares->deputies++;
    spares_update_max(&sched->workers); /* or other workers would seem too many meanwhile */
    bool has_started = LOAD(sched->workers.promised, RELAXED) < SKUA_MAX_THREADS &&
                       workers_start(sched, job, true);
    spares->deputies -= !has_started;
    spares_apply_counts(sched);
    pthread_mutex_unlock(&sched->lock);
    return has_started;
}

void blocking_end_deputy(struct worker *worker)
{
    struct sched *sched = worker_sched(worker);
    pthread_mutex_lock(&sched->lock);
    worker->is_deputy = false;
    sched->workers.spares.deputies--;
    spares_apply_counts(sched);
    pthread_mutex_unlock(&sched->lock);
}
