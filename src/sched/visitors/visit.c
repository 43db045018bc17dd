#include "sched/visitors/visit.h"

#include "os/guard.h"
#include "os/hazard.h"
#include "sched/steal/frame.h"
#include "sched/workers/wake.h"

/* Where this thread last found a context free. Its cache lines may still be ours. */
static THREAD_LOCAL unsigned usual_place;

static struct visitor *visitor_of(struct thread_context *context)
{
    return CONTAINER_OF(context, struct visitor, context);
}

/* Keep it, taken, if there is a place for it. Under the lock. */
static void make_resident(struct visitors *visitors, struct visitor *visitor)
{
    for (unsigned place = 0; !visitor->resident && place < RESIDENT_CONTEXTS; place++) {
        /* relaxed: written under the lock, and published by the release. */
        if (LOAD(visitors->residents[place], RELAXED))
            continue;
        visitor->resident = true;
        STORE(visitor->taken, true, RELAXED);
        STORE(visitors->residents[place], visitor, RELEASE); /* pairs with take_context() */
        usual_place = place;
    }
}

static struct thread_context *take_context(struct sched *sched)
{
    for (unsigned i = 0; i < RESIDENT_CONTEXTS; i++) {
        unsigned place = (usual_place + i) % RESIDENT_CONTEXTS;
        /* acquire, twice: pair with make_resident() and with the last holder's visit_drop(). */
        struct visitor *visitor = LOAD(sched->visitors.residents[place], ACQUIRE);
        if (visitor && !LOAD(visitor->taken, RELAXED) && !EXCHANGE(visitor->taken, true, ACQUIRE)) {
            usual_place = place;
            return &visitor->context;
        }
    }
    pthread_mutex_lock(&sched->lock);
    struct thread_context *context = context_create(sched, sizeof(struct visitor));
    if (context) {
        context->is_timed = sched->visitors.are_timed;
        table_note_node(&sched->table, &context->victim, thread_node());
        make_resident(&sched->visitors, visitor_of(context));
    }
    pthread_mutex_unlock(&sched->lock);
    return context;
}

static void give_context_back(struct thread_context *context)
{
    struct sched *sched = context->sched;
    struct visitor *visitor = visitor_of(context);
    if (visitor->resident) {
        context_trim(context);
        STORE(visitor->taken, false, RELEASE); /* release: pairs with take_context() */
        return;
    }
    pthread_mutex_lock(&sched->lock);
    context_remove(context);
    pthread_mutex_unlock(&sched->lock);
    reaper_add(&sched->reaper, &context->retired,
               sizeof *visitor + deque_bytes(&context->victim.deque));
}

static void await_thieves_of_port(void)
{
    if (this_thread.current) /* thieves may be at work on its stack */
        guard_abort_with("a thread exits with a missing skua_sync, or inside a pool");
    hazard_wait(&skua_port_v1_);
}

static struct thread_context *hold_uncounted(struct sched *sched)
{
    struct thread_context *context = context_held_in(sched);
    if (!context) {
        if (!thread_at_exit(await_thieves_of_port))
            return NULL;
        references_add(sched);
        context = take_context(sched);
        if (!context) {
            references_drop(sched);
            return NULL;
        }
        context_add_held(context);
        context->is_uncounted = true;
    }
    context->holds++;
    return context;
}

struct thread_context *visit_hold(struct sched *sched)
{
    struct thread_context *context = hold_uncounted(sched);
    if (context)
        wake_count_visitor(context);
    return context;
}

void visit_drop(struct thread_context *context)
{
    if (--context->holds > 0)
        return;
    context_remove_held(context);

    struct sched *sched = context->sched;
    wake_end_visit(context);
    context->regions = 0;
    give_context_back(context);
    references_drop(sched);
}

/* `context` is held, or NULL. */
static void run_and_drop(struct thread_context *context, void (*fn)(void *), void *arg)
{
    struct scope *scope = context ? frame_open_scope(context) : NULL;
    if (scope) {
        struct frame frame;
        frame_enter(&frame, context, scope);
        fn(arg);
        frame_leave(&frame);
        frame_close_scope(context, scope);
    } else {
        fn(arg);
    }
    if (context)
        visit_drop(context);
}

void visit_run(struct sched *sched, void (*fn)(void *), void *arg)
{
    run_and_drop(sched ? visit_hold(sched) : NULL, fn, arg);
}

void visit_run_briefly(struct sched *sched, void (*fn)(void *), void *arg)
{
    run_and_drop(sched ? hold_uncounted(sched) : NULL, fn, arg);
}

void visitors_destroy(struct visitors *visitors)
{
    for (unsigned place = 0; place < RESIDENT_CONTEXTS; place++) {
        /* relaxed: no other thread is left. */
        struct visitor *visitor = LOAD(visitors->residents[place], RELAXED);
        if (visitor)
            context_free(&visitor->context);
    }
}
