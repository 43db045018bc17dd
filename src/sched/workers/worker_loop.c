#include "sched/workers/worker_loop.h"

#include "inject/backpressure.h"
#include "os/guard.h"
#include "os/hazard.h"
#include "sched/span.h"
#include "sched/steal/loop_search.h"
#include "sched/steal/search.h"
#include "sched/this_thread.h"
#include "sched/workers/blocking.h"
#include "sched/workers/throttle.h"
#include "sched/workers/wake.h"

/* A job if it has a function, or else stolen work. */
struct work {
    struct item job;
    struct stolen_work stolen;
    struct search between_jobs;
};

/* False if the worker is due to leave instead, or has a request. */
static bool await_unpark(struct worker *worker, int64_t idle_since)
{
    struct event_count *event_count = &worker->context.victim.event_count;
    for (;;) {
        uint32_t epoch = event_count_epoch(event_count);
        /* acquire: pairs with idle_unpark(). */
        if (LOAD(worker->unparked, ACQUIRE))
            return true;
        if (recruitment_is_asked(&worker->recruitment) ||
            !event_count_wait(event_count, epoch,
                              workers_deadline(worker_sched(worker), idle_since)))
            return false;
    }
}

/* Sleep until unparked, or until the worker is due to leave. */
static void sleep_until_needed(struct worker *worker, int64_t idle_since)
{
    struct thread_context *context = &worker->context;
    struct sched *sched = context->sched;
    context_switch(NULL);
    context_trim(context);
    context_switch(context);

    /* A steal that failed may have recalled the idle permit. */
    injector_hold_idle_permit(sched->injector, &worker->consumer);
    backpressure_wake_nappers(sched->injector);
    struct span span = span_begin(sched, ACTIVITY_PARK, 0);
    wake_register_sleeper(worker);
    count_up(&context->counters.parks, 1);
    if (await_unpark(worker, idle_since)) {
        count_up(&context->counters.wakeups, 1);
        int waker_cpu = LOAD(worker->waker_cpu, RELAXED); /* relaxed: a hint */
        spin_note_sharing(waker_cpu >= 0 && waker_cpu == thread_cpu());
    } else {
        idle_unpark_self(&sched->idle, worker);
    }
    span_end(span);
    table_note_node(&sched->table, &context->victim, thread_node());
}

static bool try_job(struct worker *worker, struct work *work)
{
    struct sched *sched = worker_sched(worker);
    worker->consumer.cursor.is_in_crowd = sched_threads(sched) >= CROWD_OF_THREADS;
    if (injector_take(sched->injector, &worker->consumer, &work->job))
        return true;
    work->job.fn = NULL;
    return false;
}

static struct search search_anywhere(struct worker *worker)
{
    struct search search = search_begin(&worker->context, (struct steal_filter){0});
    search.worker = worker;
    invite_receive(worker); /* one that came while it was busy is out of date */
    return search;
}

enum look {
    HAS_WORK,
    HAS_NONE,
    IS_NOT_NEEDED /* more threads are running than the pool's width */
};

static enum look look_for_work(struct worker *worker, struct search *search, struct work *work)
{
    struct sched *sched = worker_sched(worker);
    injector_hold_idle_permit(sched->injector, &worker->consumer);
    if (try_job(worker, work) || (worker->home.team && loop_search_watch(search, &work->stolen)))
        return HAS_WORK;

    /* Visitors write the idle word twice for each loop, so it too is read only for a sweep. */
    bool is_due = search_is_due(search) && search_is_between_sweeps(search);
    bool is_crowded = is_due && sched_is_crowded(sched);
    if (is_crowded || (is_due && !idle_forking(&sched->idle)))
        search->result = SEARCH_NOTHING;
    else if (search_try(search, &work->stolen))
        return HAS_WORK;
    if (is_due)
        wake_count_searcher(worker,
                            spin_exceeds(&search->spin, LONGEST_GAP) ? OUT_OF_WORK : OUT_OF_TASKS);
    return is_crowded ? IS_NOT_NEEDED : HAS_NONE;
}

/* As a searcher: spin, then sleep, until there is work. If there is, the worker stays. */
static enum release await_work(struct worker *worker, struct work *work)
{
    struct sched *sched = worker_sched(worker);
    struct search search = search_anywhere(worker);
    int64_t idle_since = search.spin.now;
    struct spin_credit *credit = &worker->context.spin_credit;
    spin_credit_earn(credit, idle_since);
    counters_end_busy(worker_counters(worker), idle_since);
    bool may_spin = throttle_pause(worker, &search.spin) && throttle_spin_pays(worker);
    loop_search_begin(&search);
    bool has_slept = false;
    struct backoff backoff = {0};
    recruitment_show(&worker->recruitment, WORKER_IDLE);
    for (;;) {
        if (recruitment_is_asked(&worker->recruitment) && recruit_serve(worker)) {
            search = search_anywhere(worker);
            idle_since = search.spin.now;
            counters_end_busy(worker_counters(worker), idle_since);
            may_spin = false; /* a gang's member has done its spinning */
        }
        enum release release =
            sched_is_above_max(sched) ? workers_release(worker, idle_since) : WORKER_STAYS;
        if (release != WORKER_STAYS)
            return release;
        enum look look = look_for_work(worker, &search, work);
        if (look == HAS_WORK)
            break;

        if (search.result == SEARCH_NOTHING &&
            search.spin.now >= workers_deadline(sched, idle_since)) {
            release = workers_release(worker, idle_since);
            if (release != WORKER_STAYS)
                return release;
            backoff_wait(&backoff); /* a job is on its way */
            search.spin.now = clock_now();
        } else if (look == IS_NOT_NEEDED || search_is_spent(&search) ||
                   (!may_spin && search.result == SEARCH_NOTHING)) {
            sleep_until_needed(worker, idle_since);
            int64_t asleep_since = search.spin.now;
            search = search_anywhere(worker);
            throttle_note_sleep(worker, search.spin.now - asleep_since);
            spin_credit_spend(credit, idle_since, search.spin.now);
            has_slept = true;
            may_spin = throttle_spin_pays(worker);
        } else {
            spin_turn(&search.spin);
        }
    }
    recruitment_show(&worker->recruitment, WORKER_BUSY);
    counters_begin_busy(worker_counters(worker), search.spin.now);
    spin_credit_spend(credit, idle_since, search.spin.now);
    if (has_slept)
        wake_more(sched);
    else
        throttle_note_sleep(worker, 0);
    return WORKER_STAYS;
}

static void put_job_down(struct worker *worker)
{
    if (!LOAD(worker->consumer.has_job, RELAXED))
        return;
    struct sched *sched = worker_sched(worker);
    injector_add_idle_permit_early(sched->injector, &worker->consumer);
    STORE(worker->consumer.has_job, false,
          SEQ_CST); /* seq_cst: pairs with workers_count_active() */
    wait_queue_notify(&sched->workers.idle_waiters);
    if (LOAD(sched->workers.lingering, SEQ_CST)) {
        pthread_mutex_lock(&sched->lock);
        workers_stop_lingering(sched);
        pthread_mutex_unlock(&sched->lock);
    }
}

/* Between jobs. A pass that finds nothing has only disturbed the others, so the next one waits. */
static bool try_stolen(struct worker *worker, struct work *work)
{
    if (!idle_forking(&worker_sched(worker)->idle))
        return false;
    struct search *search = &work->between_jobs;
    search->spin.now = clock_now();
    if (!search_is_due(search))
        return false;
    put_job_down(worker);
    work->job.fn = NULL;
    if (search_try(search, &work->stolen))
        return true;
    search->next_pass = search->spin.now + LONGEST_GAP;
    if (search->result == SEARCH_NOTHING && search_is_between_sweeps(search))
        wake_recheck_active(worker_sched(worker), ALL_ACTIVE_BITS);
    return false;
}

/* Replace the work that has just been done by the next, if any is at hand. Jobs and tasks take
 * turns, so that neither can starve the other. After a task it looks for the next one as a
 * searcher, so as to wake nobody. */
static bool take_next(struct worker *worker, struct work *work)
{
    if (worker->is_deputy)
        blocking_end_deputy(worker);
    if (worker->next_job.fn) {
        work->job = worker->next_job;
        worker->next_job.fn = NULL;
        return true;
    }
    if (sched_is_above_max(worker_sched(worker)) || recruitment_is_asked(&worker->recruitment))
        return false;
    return (work->job.fn && try_stolen(worker, work)) || try_job(worker, work);
}

static void run_job(struct worker *worker, struct item job)
{
    struct sched *sched = worker_sched(worker);
    worker->streak++;
    sched->client.run_job(worker, job);
    assert(deque_unsynced(&worker->context.victim.deque) == 0 && "a missing skua_sync in a job");
    assert(this_thread.held == &worker->context && worker->context.holds == 1 &&
           "a missing skua_group_destroy or skua_stream_destroy in a job");
    if (worker->streak % JOBS_PER_CPU_CHECK == 0)
        default_size_follow(sched);
}

static void work_while_there_is_any(struct worker *worker, struct work *work)
{
    bool was_job;
    do {
        was_job = work->job.fn != NULL;
        if (was_job || !work->stolen.participation.shares.team)
            worker->home.team = NULL;
        if (was_job) {
            run_job(worker, work->job);
        } else {
            worker->outermost_team = work->stolen.team;
            search_run(&worker->context, &work->stolen);
            worker->outermost_team = NULL;
        }
    } while (take_next(worker, work));
    default_size_follow(worker_sched(worker));
    if (was_job || work->stolen.is_visitors)
        wake_count_searcher(worker, was_job ? OUT_OF_WORK : SERVED_VISITOR);
    put_job_down(worker);
}

/* False if the client's start fails. */
static bool start(struct worker *worker)
{
    struct sched *sched = worker_sched(worker);
    worker->is_counted = !worker->first_job.fn; /* by its starter */
    worker->context.holds = 1;
    this_thread.held = &worker->context;
    context_switch(&worker->context);
    table_note_node(&sched->table, &worker->context.victim, thread_node());
    if (!sched->client.start_worker)
        return true;

    /* Nobody should leave work to a searcher that is in the program's code. */
    wake_end_search(worker);
    if (!worker->first_job.fn)
        recruitment_show(&worker->recruitment, WORKER_STARTING);
    return sched->client.start_worker(sched, worker->first_job);
}

static enum release serve(struct worker *worker)
{
    struct work work = {.job = worker->first_job, .between_jobs = search_anywhere(worker)};
    work.between_jobs.is_between_jobs = true;
    if (work.job.fn) {
        counters_begin_busy(worker_counters(worker), clock_now());
        work_while_there_is_any(worker, &work);
    }
    enum release release;
    while ((release = await_work(worker, &work)) == WORKER_STAYS) {
        wake_end_search(worker);
        work_while_there_is_any(worker, &work);
    }
    return release;
}

/* True if it is needed again, and counted as worker_main() expects. */
static bool stand_by(struct worker *worker)
{
    recruitment_show(&worker->recruitment, WORKER_BUSY);
    wake_end_search(worker);
    wake_step_out(&worker->context);
    bool is_recalled = standby_await(worker) || workers_end_standby(worker) == WORKER_STAYS;
    worker->is_counted = is_recalled && !worker->first_job.fn;
    return is_recalled;
}

static void join_and_free(struct retired *retired)
{
    struct worker *worker = CONTAINER_OF(retired, struct worker, context.retired);
    thread_exit_await(&worker->exit, worker->thread);
    context_free(&worker->context);
}

static void leave(struct worker *worker, bool started)
{
    struct thread_context *context = &worker->context;
    struct sched *sched = context->sched;
    recruitment_close(&worker->recruitment);
    wake_end_search(worker);
    context_switch(NULL);
    if (started)
        sched->client.stop_worker(sched);
    this_thread.held = NULL;
    wake_step_out(context);
    hazard_wait(&skua_port_v1_);
    workers_depart(sched);
    sched->client.worker_has_left(sched);

    /* A stack is worth a reaper, unless the pool's destruction will soon see to it. */
    bool ending =
        LOAD(sched->workers.closing, RELAXED) && references_count_jobs(sched, JOB_DEFERRED) == 0;
    thread_exit_begin(&worker->exit);
    context->retired.dispose = join_and_free;
    reaper_add(&sched->reaper, &context->retired, ending ? sizeof *worker : REAPER_THRESHOLD);
    references_drop(sched);
}

static void live(struct worker *worker)
{
    struct pool_chain pool_chain = {worker_sched(worker), NULL};
    this_thread.pool_chain = &pool_chain;
    bool started = start(worker);
    if (started) {
        while (serve(worker) == WORKER_STANDS_BY && stand_by(worker))
            continue;
    } else {
        if (worker->is_deputy)
            blocking_end_deputy(worker);
        put_job_down(worker);
        for (struct backoff backoff = {0}; workers_release(worker, UNFIT_FOR_WORK) == WORKER_STAYS;)
            backoff_wait(&backoff);
    }
    leave(worker, started);
    this_thread.pool_chain = NULL;
}

void *worker_main(void *arg)
{
    rcu_mark_worker();
    GUARDED(live(arg));
    return NULL;
}
