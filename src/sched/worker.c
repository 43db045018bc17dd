#include "sched/worker.h"

#include "os/backoff.h"
#include "os/cache.h"
#include "os/guard.h"
#include "os/pin.h"
#include "sched/sched.h"
#include "sched/search.h"
#include "sched/span.h"
#include "sched/throttle.h"

/* How often a worker that is never out of jobs asks whether the CPUs are due to be counted. */
#define JOBS_PER_CPU_CHECK 32

static const struct reach any_work = {0};

/* A job if it has a function, or else loot. */
struct work {
    struct item job;
    struct loot loot;
    int64_t next_pass; /* between jobs */
};

/* False if the worker is due to leave instead. */
static bool await_summons(struct lane *lane, int64_t idle_since)
{
    for (;;) {
        uint32_t ticket = doorbell_ticket(&lane->bell);
        /* acquire: pairs with summon(). */
        if (LOAD(lane->summoned, ACQUIRE))
            return true;
        if (!doorbell_wait(&lane->bell, ticket, crew_deadline(&lane->sched->crew, idle_since)))
            return false;
    }
}

/* Sleep until summoned, or until the worker is due to leave. */
static void sleep_until_needed(struct lane *lane, int64_t idle_since)
{
    lane_switch(NULL);
    lane_trim(lane);
    lane_switch(lane);

    inbox_lend(lane); /* a steal that failed may have recalled the loan */
    listeners_notify(&lane->sched->inbox.nappers);
    struct span span = span_begin(lane->sched, ACTIVITY_PARK, 0);
    idle_park(lane);
    count_up(&lane->tally.parks, 1);
    if (await_summons(lane, idle_since)) {
        count_up(&lane->tally.wakeups, 1);
        int waker_cpu = LOAD(lane->waker_cpu, RELAXED); /* relaxed: a hint */
        spin_note_sharing(waker_cpu >= 0 && waker_cpu == thread_cpu());
    } else {
        idle_unpark(lane);
    }
    span_end(span);
}

static bool try_job(struct lane *lane, struct work *work)
{
    if (inbox_take(lane, &work->job))
        return true;
    work->job.fn = NULL;
    return false;
}

/* As a searcher: spin, then sleep, until there is work. If there is, the worker stays. */
static enum release await_work(struct lane *lane, struct work *work)
{
    struct sched *sched = lane->sched;
    struct search search = search_begin(lane, any_work);
    int64_t idle_since = search.spin.now;
    tally_end_busy(&lane->tally, idle_since);
    bool may_spin = throttle_pause(lane, &search.spin);
    bool has_slept = false;
    struct backoff backoff = {0};
    for (;;) {
        enum release release =
            crew_is_above_max(&sched->crew) ? crew_release(lane, idle_since) : WORKER_STAYS;
        if (release != WORKER_STAYS)
            return release;
        inbox_lend(lane);
        if (try_job(lane, work))
            break;

        /* Visitors write the idle word twice for each loop, so it too is read only for a pass. */
        bool crowded = search_is_due(&search) && idle_is_crowded(sched);
        if (crowded || (search_is_due(&search) && !idle_forking(sched)))
            search.result = SEARCH_NOTHING;
        else if (search_try(&search, &work->loot))
            break;

        if (search.result == SEARCH_NOTHING &&
            search.spin.now >= crew_deadline(&sched->crew, idle_since)) {
            release = crew_release(lane, idle_since);
            if (release != WORKER_STAYS)
                return release;
            backoff_wait(&backoff); /* a job is on its way */
            search.spin.now = clock_now();
        } else if (crowded || search_is_spent(&search) ||
                   (!may_spin && search.result == SEARCH_NOTHING)) {
            sleep_until_needed(lane, idle_since);
            has_slept = may_spin = true;
            search = search_begin(lane, any_work);
        } else {
            spin_turn(&search.spin);
        }
    }
    tally_begin_busy(&lane->tally, search.spin.now);
    if (has_slept)
        idle_spread_word(sched);
    return WORKER_STAYS;
}

static void put_job_down(struct lane *lane)
{
    if (!LOAD(lane->has_job, RELAXED))
        return;
    inbox_lend_early(lane);
    /* seq_cst: pairs with crew_count_active(). */
    STORE(lane->has_job, false, SEQ_CST);
    wait_queue_notify(&lane->sched->crew.idle_waiters);
}

/* Between jobs. A pass that finds nothing has only disturbed the others, so the next one waits. */
static bool try_loot(struct lane *lane, struct work *work)
{
    if (!idle_forking(lane->sched))
        return false;
    struct search search = search_begin(lane, any_work);
    if (search.spin.now < work->next_pass)
        return false;
    put_job_down(lane);
    work->job.fn = NULL;
    search.is_hasty = true;
    if (search_try(&search, &work->loot))
        return true;
    work->next_pass = search.spin.now + LONGEST_GAP;
    if (search.result == SEARCH_NOTHING)
        idle_confirm_forking(lane->sched);
    return false;
}

/* Replace the work that has just been done by the next, if any is at hand. Jobs and tasks take
 * turns, so that neither can starve the other. */
static bool take_next(struct lane *lane, struct work *work)
{
    if (lane->is_deputy)
        spares_end_deputy(lane);
    if (crew_is_above_max(&lane->sched->crew))
        return false;
    cache_claim(&lane->sched->inbox.room.granted);
    if (work->job.fn)
        return try_loot(lane, work) || try_job(lane, work);
    return try_job(lane, work); /* or else it looks for tasks as a searcher, so as to wake nobody */
}

static void work_while_there_is_any(struct lane *lane, struct work *work)
{
    struct sched *sched = lane->sched;
    do {
        if (work->job.fn) {
            if (lane->streak++ > 0 && lane->bookmark.overtaken)
                throttle_run_contended(lane, work->job);
            else
                sched->client.run_job(lane, work->job);
            assert(deque_unsynced(&lane->deque) == 0 && "a missing skua_sync in a job");
            assert(this_thread.held == lane && lane->holds == 1 &&
                   "a missing skua_group_destroy or skua_stream_destroy in a job");
            if (lane->streak % JOBS_PER_CPU_CHECK == 0)
                default_size_follow(sched);
        } else {
            lane->outermost_team = work->loot.team;
            search_run(lane, &work->loot);
            lane->outermost_team = NULL;
        }
    } while (take_next(lane, work));
    default_size_follow(sched);
    idle_begin_search(sched);
    put_job_down(lane);
}

/* Take up the lane. False if the client's start fails. */
static bool settle_in(struct lane *lane)
{
    struct sched *sched = lane->sched;
    lane->holds = 1;
    this_thread.held = lane;
    lane_switch(lane);
    if (!sched->client.start_worker)
        return true;

    /* Nobody should leave work to a searcher that is in the program's code. */
    bool searching = !lane->first_job.fn;
    if (searching)
        idle_end_search(sched);
    bool started = sched->client.start_worker(lane);
    if (searching || !started)
        idle_begin_search(sched);
    return started;
}

static enum release serve(struct lane *lane)
{
    struct work work = {.job = lane->first_job};
    if (work.job.fn) {
        tally_begin_busy(&lane->tally, clock_now());
        work_while_there_is_any(lane, &work);
    }
    enum release release;
    while ((release = await_work(lane, &work)) == WORKER_STAYS) {
        idle_end_search(lane->sched);
        work_while_there_is_any(lane, &work);
    }
    return release;
}

static void leave(struct lane *lane, bool started)
{
    struct sched *sched = lane->sched;
    idle_end_search(sched);
    lane_switch(NULL);
    if (started && sched->client.stop_worker)
        sched->client.stop_worker(lane);
    this_thread.held = NULL;
    idle_step_out(lane);
    pin_wait(&skua_port_v1_);
    crew_depart(sched);

    /* A stack is worth a reaper, unless the pool's destruction will soon see to it. */
    bool ending = LOAD(sched->crew.closing, RELAXED) && LOAD(sched->guests.bookings, RELAXED) == 0;
    thread_exit_begin(&lane->exit);
    reaper_add(&sched->reaper, &lane->retired, ending ? sizeof *lane : REAPER_THRESHOLD);
    guests_leave(sched);
}

static void live(struct lane *lane)
{
    struct enclosure enclosure = {lane->sched, NULL};
    this_thread.enclosure = &enclosure;
    bool started = settle_in(lane);
    if (started) {
        while (serve(lane) == WORKER_STANDS_BY && spares_stand_by(lane))
            continue;
    } else {
        if (lane->is_deputy)
            spares_end_deputy(lane);
        put_job_down(lane);
        for (struct backoff backoff = {0}; crew_release(lane, 0) == WORKER_STAYS;)
            backoff_wait(&backoff);
    }
    leave(lane, started);
    this_thread.enclosure = NULL;
}

void *worker_main(void *arg)
{
    rcu_mark_worker();
    GUARDED(live(arg));
    return NULL;
}
