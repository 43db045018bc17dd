#include "sched/visitors/visit.h"

#include "os/guard.h"
#include "os/pin.h"
#include "sched/sched.h"
#include "sched/steal/frame.h"

/* Where this thread last found a context free. Its cache lines may still be ours. */
static THREAD_LOCAL unsigned usual_place;

/* A new context, taken; a resident one if there is a place for it. */
static struct thread_context *take_new_context(struct sched *sched)
{
    pthread_mutex_lock(&sched->lock);
    struct thread_context *context = context_create(sched);
    for (unsigned place = 0; context && !context->resident && place < RESIDENT_CONTEXTS; place++) {
        /* relaxed: written under the lock, and published by the release. */
        if (LOAD(sched->visitors.residents[place], RELAXED))
            continue;
        context->resident = true;
        STORE(context->taken, true, RELAXED);
        /* release: pairs with take_context(). */
        STORE(sched->visitors.residents[place], context, RELEASE);
        usual_place = place;
    }
    pthread_mutex_unlock(&sched->lock);
    return context;
}

static struct thread_context *take_context(struct sched *sched)
{
    for (unsigned i = 0; i < RESIDENT_CONTEXTS; i++) {
        unsigned place = (usual_place + i) % RESIDENT_CONTEXTS;
        /* acquire, twice: pair with take_new_context() and with the last holder's visit_drop(). */
        struct thread_context *context = LOAD(sched->visitors.residents[place], ACQUIRE);
        if (context && !LOAD(context->taken, RELAXED) && !EXCHANGE(context->taken, true, ACQUIRE)) {
            usual_place = place;
            return context;
        }
    }
    return take_new_context(sched);
}

static void give_context_back(struct thread_context *context)
{
    struct sched *sched = context->sched;
    if (context->resident) {
        context_trim(context);
        /* release: pairs with take_context(). */
        STORE(context->taken, false, RELEASE);
        return;
    }
    pthread_mutex_lock(&sched->lock);
    table_remove(&sched->table, context);
    counters_add(&sched->workers.departed, &context->counters, 0);
    pthread_mutex_unlock(&sched->lock);
    reaper_add(&sched->reaper, &context->retired, sizeof *context + context->deque.chunks.bytes);
}

static void await_port_unpinned(void)
{
    if (this_thread.current) /* thieves may be at work on its stack */
        guard_abort_with("a thread exits with a missing skua_sync, or inside a pool");
    pin_wait(&skua_port_v1_);
}

struct thread_context *visit_hold(struct sched *sched)
{
    struct thread_context *context = context_held_in(sched);
    if (!context) {
        if (!thread_at_exit(await_port_unpinned))
            return NULL;
        guests_enter(sched);
        context = take_context(sched);
        if (!context) {
            guests_leave(sched);
            return NULL;
        }
        context_add_held(context);
        idle_step_in(context);
    }
    context->holds++;
    return context;
}

void visit_drop(struct thread_context *context)
{
    if (--context->holds > 0)
        return;
    context_remove_held(context);

    struct sched *sched = context->sched;
    idle_step_out(context);
    context->regions = 0;
    give_context_back(context);
    guests_leave(sched);
}

void visit_run(struct sched *sched, void (*fn)(void *), void *arg)
{
    struct thread_context *context = sched ? visit_hold(sched) : NULL;
    struct scope *scope = context ? frame_open_scope(context) : NULL;
    if (scope) {
        frame_run(context, scope, fn, arg);
        frame_close_scope(context, scope);
    } else {
        fn(arg);
    }
    if (context)
        visit_drop(context);
}

void visitors_destroy(struct visitors *visitors)
{
    for (unsigned place = 0; place < RESIDENT_CONTEXTS; place++) {
        /* relaxed: no other thread is left. */
        struct thread_context *context = LOAD(visitors->residents[place], RELAXED);
        if (context)
            context_free(context);
    }
}
