#include "sched/workers/blocking.h"

#include "sched/span.h"

static void make_way(struct thread_context *context)
{
    if (context->is_worker)
        spares_count_absent(context->sched, WORKER_BLOCKED, true);
    idle_step_out(context); /* which looks for work that a spare could do */
}

static void come_back(struct thread_context *context)
{
    idle_step_in(context);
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

static struct thread_context *own_worker_context(void)
{
    struct thread_context *context = this_thread.held;
    while (context && !context->is_worker)
        context = context->next_held;
    return context;
}

bool blocking_call_stand_in(void)
{
    struct thread_context *context = own_worker_context();
    if (!context || context->regions > 0 || !spares_serve_waits(context->sched))
        return false;
    make_way(context);
    context->regions++;
    return true;
}

void blocking_dismiss_stand_in(void)
{
    struct thread_context *context = own_worker_context();
    context->regions--;
    come_back(context);
}
