#include "sched/workers/spares.h"

#include "sched/sched.h"
#include "sched/this_thread.h"

#define DEFAULT_SPARES 64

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

void spares_update_max(struct workers *workers)
{
    struct spares *spares = &workers->spares;
    size_t size = workers->asked_max;
    if (workers->chosen > 0) {
        size_t core = LOAD(workers->core, RELAXED);
        size = workers->chosen = least(workers->chosen > core ? workers->chosen : core, size);
    }
    size_t cap = spares->cap + (LOAD(spares->is_elastic, RELAXED) ? spares->overdue : 0);
    size_t most = spares->serves_waits ? least(size + cap, SKUA_MAX_THREADS) : 0;
    if (most != LOAD(spares->most_threads, RELAXED))
        STORE(spares->most_threads, most, SEQ_CST);
    size_t taken = LOAD(spares->is_elastic, RELAXED) ? 0 : spares->deputies + spares->reserved;
    size_t left = cap > taken ? cap - taken : 0;
    size_t max = size + least(stand_ins_due(spares), left) + spares->deputies;
    STORE(workers->max, least(max, SKUA_MAX_THREADS), SEQ_CST); /* seq_cst: see sched_can_grow() */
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

void spares_note_failed_start(struct sched *sched)
{
    struct spares *spares = &sched->workers.spares;
    spares->failed_starts++;
    if (!LOAD(spares->start_has_failed, RELAXED))
        STORE(spares->start_has_failed, true, SEQ_CST);
    spares_reconsider(sched);
}

void spares_note_start(struct sched *sched, size_t failed_before)
{
    struct spares *spares = &sched->workers.spares;
    if (LOAD(spares->start_has_failed, RELAXED) && spares->failed_starts == failed_before)
        STORE(spares->start_has_failed, false, SEQ_CST);
    spares_reconsider(sched);
}

void spares_apply_counts(struct sched *sched)
{
    sched->workers.spares.were_needed = true;
    spares_update_max(&sched->workers);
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
        spares_apply_counts(sched);
    idle_set_blocking(&sched->idle, are_due > 0);
    pthread_mutex_unlock(&sched->lock);
    if (are_due > were_due)
        injector_wake_producers(sched->injector); /* they may start a thread now */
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
    if (!idle_has_worker(idle_word(&sched->idle)))
        return injector_waiting(sched->injector) > 0;
    return has_waited && injector_waiting(sched->injector) > sched_threads(sched);
}

bool spares_is_saturated(struct sched *sched, struct parker *parker)
{
    parkers_register(&sched->workers.spares.parkers, parker);
    return !idle_has_worker(idle_word(&sched->idle)) && has_run_out(sched);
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
