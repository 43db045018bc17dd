#include "sched/workers/spares.h"

#include "os/clock.h"
#include "sched/sched.h"

#define DEFAULT_SPARES 64

/* Against a thread's start and exit, which take about 100 microseconds. */
#define LONGEST_STANDBY (100 * MILLISECOND)

/* How many pools are exhausted, below the parkers for the first. seq_cst, as parking_lot.h asks. */
static ATOMIC(uint64_t) exhausted_pools;

void spares_init(struct spares *spares, const skua_config *config)
{
    bool is_elastic = config->spare_threads == SKUA_AUTO;
    spares->cap = is_elastic ? DEFAULT_SPARES : config->spare_threads;
    spares->serves_waits = spares->cap > 0;
    STORE(spares->is_elastic, is_elastic, RELAXED); /* relaxed: not shared yet */
}

static size_t stand_ins_due(const struct spares *spares)
{
    const size_t *absent = spares->absent;
    if (!spares->serves_waits)
        return absent[WORKER_BLOCKED];
    size_t blocked = absent[WORKER_BLOCKED] + absent[WORKER_JOINING_ELSEWHERE];
    return blocked + absent[VISITOR_BLOCKED] > 0 ? blocked + absent[WORKER_JOINING] : 0;
}

size_t spares_add_to(struct spares *spares, size_t size)
{
    size_t most = size + spares->cap < SKUA_MAX_THREADS ? size + spares->cap : SKUA_MAX_THREADS;
    if (!spares->serves_waits)
        most = 0;
    if (most != LOAD(spares->most_threads, RELAXED))
        STORE(spares->most_threads, most, SEQ_CST);
    size_t stand_ins = stand_ins_due(spares);
    size_t taken = LOAD(spares->is_elastic, RELAXED) ? 0 : spares->deputies + spares->reserved;
    size_t left = spares->cap > taken ? spares->cap - taken : 0;
    return size + (stand_ins < left ? stand_ins : left) + spares->deputies;
}

static bool has_run_out(struct sched *sched)
{
    struct spares *spares = &sched->workers.spares;
    return LOAD(sched->workers.threads, SEQ_CST) >= LOAD(spares->most_threads, SEQ_CST) ||
           LOAD(spares->start_has_failed, SEQ_CST);
}

/* Under the lock. A pool that hovers at its cap stays exhausted, so that it wakes the process's
 * waiters only once. */
static void update_exhaustion(struct sched *sched)
{
    struct spares *spares = &sched->workers.spares;
    bool are_needed = stand_ins_due(spares) > 0 || spares->deputies > 0;
    if (!are_needed && LOAD(spares->start_has_failed, RELAXED))
        STORE(spares->start_has_failed, false, SEQ_CST);
    bool is_exhausted =
        are_needed && (spares->is_exhausted || (spares_are_elastic(sched) && has_run_out(sched)));
    if (is_exhausted && !spares->is_exhausted) {
        FETCH_ADD(exhausted_pools, 1, SEQ_CST);
        parkers_notify(&exhausted_pools);
    } else if (!is_exhausted && spares->is_exhausted) {
        FETCH_SUB(exhausted_pools, 1, SEQ_CST);
    }
    spares->is_exhausted = is_exhausted;
}

void spares_note_resize(struct spares *spares, bool states_max)
{
    spares->were_needed = false;
    if (!states_max || !LOAD(spares->is_elastic, RELAXED))
        return;
    spares->serves_waits = false;
    STORE(spares->is_elastic, false, SEQ_CST);
    parkers_notify(&exhausted_pools); /* its waiters have been counting on spares */
}

void spares_reconsider(struct sched *sched)
{
    update_exhaustion(sched);
    spares_notify(sched);
}

void spares_note_start(struct sched *sched, bool has_started)
{
    struct spares *spares = &sched->workers.spares;
    if (LOAD(spares->start_has_failed, RELAXED) == has_started)
        STORE(spares->start_has_failed, !has_started, SEQ_CST);
    spares_reconsider(sched);
}

/* Under the lock, after a change to the count of stand-ins or of deputies. */
static void apply_counts(struct sched *sched)
{
    sched->workers.spares.were_needed = true;
    workers_update_max(&sched->workers);
    update_exhaustion(sched);
}

void spares_count_absent(struct sched *sched, enum absence absence, bool begins)
{
    struct spares *spares = &sched->workers.spares;
    pthread_mutex_lock(&sched->lock);
    size_t were_due = stand_ins_due(spares);
    spares->absent[absence] += begins ? 1 : SIZE_MAX;
    size_t are_due = stand_ins_due(spares);
    if (are_due != were_due)
        apply_counts(sched);
    idle_set_blocking(sched, are_due > 0);
    pthread_mutex_unlock(&sched->lock);
    if (are_due > were_due)
        injector_wake_producers(&sched->injector); /* they may start a thread now */
}

bool spares_serve_waits(struct sched *sched)
{
    return LOAD(sched->workers.spares.most_threads, SEQ_CST) > 0;
}

bool spares_are_elastic(struct sched *sched)
{
    return LOAD(sched->workers.spares.is_elastic, SEQ_CST);
}

bool spares_could_deputise(struct sched *sched, bool has_waited)
{
    if (has_run_out(sched))
        return false;
    if (!idle_has_worker(sched))
        return permits_waiting(&sched->injector.permits) > 0;
    /* relaxed: a hint. */
    return has_waited &&
           permits_waiting(&sched->injector.permits) > LOAD(sched->workers.threads, RELAXED);
}

bool spares_is_saturated(struct sched *sched, struct parker *parker)
{
    parkers_register(&sched->workers.spares.parkers, parker);
    return !idle_has_worker(sched) && has_run_out(sched);
}

void spares_notify(struct sched *sched)
{
    ATOMIC(uint64_t) *parkers = &sched->workers.spares.parkers;
    if (LOAD(*parkers, SEQ_CST) != 0 && spares_is_saturated(sched, NULL))
        parkers_notify(parkers);
}

bool spares_may_be_limited(void)
{
    for (struct thread_context *context = this_thread.held; context; context = context->next_held)
        if (!spares_are_elastic(context->sched))
            return true;
    /* A pool chain may outlast its pool (frame.h), so there is no asking that. */
    for (const struct pool_chain *each = this_thread.pool_chain; each; each = each->outer)
        if (!context_held_in(each->sched))
            return true;
    return false;
}

void spares_forget_pools(void)
{
    STORE(exhausted_pools, 0, RELAXED); /* relaxed: there is no other thread */
}

bool spares_may_run_out(struct parker *parker)
{
    return (parkers_register(&exhausted_pools, parker) & ~PARKERS) || spares_may_be_limited();
}

bool spares_reserve(struct sched *sched)
{
    struct spares *spares = &sched->workers.spares;
    pthread_mutex_lock(&sched->lock);
    bool has_one = spares->deputies + spares->reserved < spares->cap &&
                   LOAD(sched->workers.threads, RELAXED) + spares->reserved <
                       LOAD(spares->most_threads, RELAXED);
    spares->reserved += has_one;
    workers_update_max(&sched->workers);
    pthread_mutex_unlock(&sched->lock);
    return has_one;
}

void spares_unreserve(struct sched *sched)
{
    pthread_mutex_lock(&sched->lock);
    sched->workers.spares.reserved--;
    workers_update_max(&sched->workers);
    pthread_mutex_unlock(&sched->lock);
    injector_wake_producers(&sched->injector);
    idle_look_again(sched);
}

bool spares_start_deputy(struct sched *sched, struct item job)
{
    struct spares *spares = &sched->workers.spares;
    pthread_mutex_lock(&sched->lock);
    spares->deputies++;
    bool has_started = LOAD(sched->workers.threads, RELAXED) < SKUA_MAX_THREADS &&
                       workers_start_worker(sched, job, true);
    spares->deputies -= !has_started;
    apply_counts(sched);
    pthread_mutex_unlock(&sched->lock);
    return has_started;
}

void spares_end_deputy(struct thread_context *worker)
{
    struct sched *sched = worker->sched;
    pthread_mutex_lock(&sched->lock);
    worker->is_deputy = false;
    sched->workers.spares.deputies--;
    apply_counts(sched);
    pthread_mutex_unlock(&sched->lock);
}

/* --- Standby. `unparked` is written under the lock, and so read with relaxed there. --- */

bool spares_keep(struct thread_context *worker)
{
    struct workers *workers = &worker->sched->workers;
    struct spares *spares = &workers->spares;
    if (!spares->were_needed || LOAD(workers->closing, RELAXED))
        return false;
    STORE(worker->unparked, false, RELAXED);
    worker->next_sleeper = spares->standby;
    spares->standby = worker;
    spares->standing_by++;
    return true;
}

struct thread_context *spares_take(struct spares *spares)
{
    struct thread_context *worker = spares->standby;
    if (worker) {
        spares->standby = worker->next_sleeper;
        spares->standing_by--;
    }
    return worker;
}

void spares_recall(struct thread_context *worker)
{
    STORE(worker->unparked, true, RELEASE); /* release: pairs with await_recall() */
    event_count_notify(&worker->event_count);
}

void spares_notify_standby(struct spares *spares)
{
    for (struct thread_context *worker = spares->standby; worker; worker = worker->next_sleeper)
        event_count_notify(&worker->event_count);
}

static bool await_recall(struct thread_context *worker)
{
    struct workers *workers = &worker->sched->workers;
    int64_t keep_alive_ns = LOAD(workers->keep_alive_ns, RELAXED);
    int64_t deadline =
        clock_now() + (keep_alive_ns < LONGEST_STANDBY ? keep_alive_ns : LONGEST_STANDBY);
    for (;;) {
        uint32_t epoch = event_count_epoch(&worker->event_count);
        if (LOAD(worker->unparked, ACQUIRE))
            return true;
        /* relaxed: the epoch orders it after a ring. */
        if (LOAD(workers->closing, RELAXED) ||
            !event_count_wait(&worker->event_count, epoch, deadline))
            return false;
    }
}

bool spares_stand_by(struct thread_context *worker)
{
    struct sched *sched = worker->sched;
    struct spares *spares = &sched->workers.spares;
    idle_end_search(sched);
    idle_step_out(worker);
    if (await_recall(worker))
        return true;

    pthread_mutex_lock(&sched->lock);
    bool is_recalled = LOAD(worker->unparked, RELAXED);
    if (!is_recalled) {
        struct thread_context **link = &spares->standby;
        while (*link != worker)
            link = &(*link)->next_sleeper;
        *link = worker->next_sleeper;
        spares->standing_by--;
        idle_count_newcomer(sched, true);
        workers_retire(worker);
    }
    pthread_mutex_unlock(&sched->lock);
    return is_recalled;
}
