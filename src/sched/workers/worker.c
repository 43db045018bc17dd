#include "sched/workers/worker.h"

#include "os/backoff.h"
#include "os/cache.h"
#include "os/guard.h"
#include "os/pin.h"
#include "sched/sched.h"
#include "sched/span.h"
#include "sched/steal/search.h"
#include "sched/workers/throttle.h"

/* How often a worker that is never out of jobs asks whether the CPUs are due to be counted. */
#define JOBS_PER_CPU_CHECK 32

static const struct steal_filter any_work = {0};

/* A job if it has a function, or else stolen work. */
struct work {
    struct item job;
    struct stolen_work stolen;
    int64_t next_pass; /* between jobs */
};

/* False if the worker is due to leave instead. */
static bool await_unpark(struct thread_context *context, int64_t idle_since)
{
    for (;;) {
        uint32_t epoch = event_count_epoch(&context->event_count);
        /* acquire: pairs with unpark(). */
        if (LOAD(context->unparked, ACQUIRE))
            return true;
        if (!event_count_wait(&context->event_count, epoch,
                              workers_deadline(&context->sched->workers, idle_since)))
            return false;
    }
}

/* Sleep until unparked, or until the worker is due to leave. */
static void sleep_until_needed(struct thread_context *context, int64_t idle_since)
{
    context_switch(NULL);
    context_trim(context);
    context_switch(context);

    injector_add_idle_permit(context); /* a steal that failed may have recalled the idle permit */
    parkers_notify(&context->sched->injector.nappers);
    struct span span = span_begin(context->sched, ACTIVITY_PARK, 0);
    idle_park(context);
    count_up(&context->counters.parks, 1);
    if (await_unpark(context, idle_since)) {
        count_up(&context->counters.wakeups, 1);
        int waker_cpu = LOAD(context->waker_cpu, RELAXED); /* relaxed: a hint */
        spin_note_sharing(waker_cpu >= 0 && waker_cpu == thread_cpu());
    } else {
        idle_cancel_park(context);
    }
    span_end(span);
}

static bool try_job(struct thread_context *context, struct work *work)
{
    if (injector_take(context, &work->job))
        return true;
    work->job.fn = NULL;
    return false;
}

/* As a searcher: spin, then sleep, until there is work. If there is, the worker stays. */
static enum release await_work(struct thread_context *context, struct work *work)
{
    struct sched *sched = context->sched;
    struct search search = search_begin(context, any_work);
    int64_t idle_since = search.spin.now;
    counters_end_busy(&context->counters, idle_since);
    bool may_spin = throttle_pause(context, &search.spin);
    bool has_slept = false;
    struct backoff backoff = {0};
    for (;;) {
        enum release release = workers_is_above_max(&sched->workers)
                                   ? workers_release(context, idle_since)
                                   : WORKER_STAYS;
        if (release != WORKER_STAYS)
            return release;
        injector_add_idle_permit(context);
        if (try_job(context, work))
            break;

        /* Visitors write the idle word twice for each loop, so it too is read only for a pass. */
        bool crowded = search_is_due(&search) && idle_is_crowded(sched);
        if (crowded || (search_is_due(&search) && !idle_forking(sched)))
            search.result = SEARCH_NOTHING;
        else if (search_try(&search, &work->stolen))
            break;

        if (search.result == SEARCH_NOTHING &&
            search.spin.now >= workers_deadline(&sched->workers, idle_since)) {
            release = workers_release(context, idle_since);
            if (release != WORKER_STAYS)
                return release;
            backoff_wait(&backoff); /* a job is on its way */
            search.spin.now = clock_now();
        } else if (crowded || search_is_spent(&search) ||
                   (!may_spin && search.result == SEARCH_NOTHING)) {
            sleep_until_needed(context, idle_since);
            has_slept = may_spin = true;
            search = search_begin(context, any_work);
        } else {
            spin_turn(&search.spin);
        }
    }
    counters_begin_busy(&context->counters, search.spin.now);
    if (has_slept)
        idle_spread_word(sched);
    return WORKER_STAYS;
}

static void put_job_down(struct thread_context *context)
{
    if (!LOAD(context->has_job, RELAXED))
        return;
    injector_add_idle_permit_early(context);
    /* seq_cst: pairs with workers_count_active(). */
    STORE(context->has_job, false, SEQ_CST);
    wait_queue_notify(&context->sched->workers.idle_waiters);
}

/* Between jobs. A pass that finds nothing has only disturbed the others, so the next one waits. */
static bool try_stolen(struct thread_context *context, struct work *work)
{
    if (!idle_forking(context->sched))
        return false;
    struct search search = search_begin(context, any_work);
    if (search.spin.now < work->next_pass)
        return false;
    put_job_down(context);
    work->job.fn = NULL;
    search.is_hasty = true;
    if (search_try(&search, &work->stolen))
        return true;
    work->next_pass = search.spin.now + LONGEST_GAP;
    if (search.result == SEARCH_NOTHING)
        idle_confirm_forking(context->sched);
    return false;
}

/* Replace the work that has just been done by the next, if any is at hand. Jobs and tasks take
 * turns, so that neither can starve the other. */
static bool take_next(struct thread_context *context, struct work *work)
{
    if (context->is_deputy)
        spares_end_deputy(context);
    if (workers_is_above_max(&context->sched->workers))
        return false;
    cache_claim(&context->sched->injector.permits.granted);
    if (work->job.fn)
        return try_stolen(context, work) || try_job(context, work);
    return try_job(context,
                   work); /* or else it looks for tasks as a searcher, so as to wake nobody */
}

static void work_while_there_is_any(struct thread_context *context, struct work *work)
{
    struct sched *sched = context->sched;
    do {
        if (work->job.fn) {
            if (context->streak++ > 0 && context->take_cursor.overtaken)
                throttle_run_contended(context, work->job);
            else
                sched->client.run_job(context, work->job);
            assert(deque_unsynced(&context->deque) == 0 && "a missing skua_sync in a job");
            assert(this_thread.held == context && context->holds == 1 &&
                   "a missing skua_group_destroy or skua_stream_destroy in a job");
            if (context->streak % JOBS_PER_CPU_CHECK == 0)
                default_size_follow(sched);
        } else {
            context->outermost_team = work->stolen.team;
            search_run(context, &work->stolen);
            context->outermost_team = NULL;
        }
    } while (take_next(context, work));
    default_size_follow(sched);
    idle_begin_search(sched);
    put_job_down(context);
}

/* Take up the context. False if the client's start fails. */
static bool settle_in(struct thread_context *context)
{
    struct sched *sched = context->sched;
    context->holds = 1;
    this_thread.held = context;
    context_switch(context);
    if (!sched->client.start_worker)
        return true;

    /* Nobody should leave work to a searcher that is in the program's code. */
    bool searching = !context->first_job.fn;
    if (searching)
        idle_end_search(sched);
    bool started = sched->client.start_worker(context);
    if (searching || !started)
        idle_begin_search(sched);
    return started;
}

static enum release serve(struct thread_context *context)
{
    struct work work = {.job = context->first_job};
    if (work.job.fn) {
        counters_begin_busy(&context->counters, clock_now());
        work_while_there_is_any(context, &work);
    }
    enum release release;
    while ((release = await_work(context, &work)) == WORKER_STAYS) {
        idle_end_search(context->sched);
        work_while_there_is_any(context, &work);
    }
    return release;
}

static void leave(struct thread_context *context, bool started)
{
    struct sched *sched = context->sched;
    idle_end_search(sched);
    context_switch(NULL);
    if (started && sched->client.stop_worker)
        sched->client.stop_worker(context);
    this_thread.held = NULL;
    idle_step_out(context);
    pin_wait(&skua_port_v1_);
    workers_depart(sched);

    /* A stack is worth a reaper, unless the pool's destruction will soon see to it. */
    bool ending =
        LOAD(sched->workers.closing, RELAXED) && LOAD(sched->guests.bookings, RELAXED) == 0;
    thread_exit_begin(&context->exit);
    reaper_add(&sched->reaper, &context->retired, ending ? sizeof *context : REAPER_THRESHOLD);
    guests_leave(sched);
}

static void live(struct thread_context *context)
{
    struct pool_chain pool_chain = {context->sched, NULL};
    this_thread.pool_chain = &pool_chain;
    bool started = settle_in(context);
    if (started) {
        while (serve(context) == WORKER_STANDS_BY && spares_stand_by(context))
            continue;
    } else {
        if (context->is_deputy)
            spares_end_deputy(context);
        put_job_down(context);
        for (struct backoff backoff = {0}; workers_release(context, 0) == WORKER_STAYS;)
            backoff_wait(&backoff);
    }
    leave(context, started);
    this_thread.pool_chain = NULL;
}

void *worker_main(void *arg)
{
    rcu_mark_worker();
    GUARDED(live(arg));
    return NULL;
}
