#include "sched/workers/wake.h"

#include "os/inlining.h"

/* Masks for the word. A decision under the second takes no account of searchers. */
#define WHOLE_WORD UINT64_MAX
#define BUT_SEARCHERS (~(IDLE_ASLEEP - IDLE_SEARCHING))

static bool tasks_need_worker(struct sched *sched, uint64_t word)
{
    return idle_searchers(word) == 0 && idle_running(word) < sched_width(sched) &&
           (idle_sleepers(word) > 0 || sched_can_grow(sched));
}

static inline bool jobs_need_worker(struct sched *sched, uint64_t word)
{
    return idle_searchers(word) == 0 &&
           (idle_sleepers(word) > 0 ||
            ((word & IDLE_BLOCKING) && tasks_need_worker(sched, word % IDLE_VISITED)));
}

/* What a worker is wanted for. */
struct need {
    bool is_for_tasks;
    uint64_t mask;
    struct worker *self; /* the caller, if it is among the sleepers: waking it costs least */
};

static bool is_needed(struct sched *sched, struct need need, uint64_t word)
{
    word &= need.mask;
    return need.is_for_tasks ? tasks_need_worker(sched, word) : jobs_need_worker(sched, word);
}

/* False if things have changed meanwhile. */
static bool start_worker(struct sched *sched, struct need need)
{
    pthread_mutex_lock(&sched->lock);
    uint64_t word = idle_word(&sched->idle);
    bool starts = idle_sleepers(word) == 0 && is_needed(sched, need, word);
    if (starts)
        workers_start_thief(sched);
    pthread_mutex_unlock(&sched->lock);
    return starts;
}

static NOT_INLINED void wake_worker(struct sched *sched, struct need need)
{
    for (uint64_t word; is_needed(sched, need, word = idle_word(&sched->idle));) {
        bool woke = idle_sleepers(word) > 0 ? idle_unpark(&sched->idle, word, need.self)
                                            : start_worker(sched, need);
        /* A wake-up beside a searcher is only for speed, and retries would jam the word. */
        if (woke || idle_searchers(word) > 0)
            return;
    }
}

void wake_for_job(struct sched *sched)
{
    if (jobs_need_worker(sched, idle_word(&sched->idle)))
        wake_worker(sched, (struct need){false, WHOLE_WORD, NULL});
}

/* Wake each sleeping waiter whose join covers `scope`. */
static bool wake_waiters(const struct scope *scope)
{
    bool woke = false;
    /* relaxed: the chain is alive (S1), and was published to us with our own work. */
    for (; scope; scope = LOAD(scope->parent, RELAXED))
        if (scope->waiter && victim_wake(scope->waiter, LOAD(scope->key, RELAXED)))
            woke = true;
    return woke;
}

void wake_for_tasks(struct sched *sched, uint64_t active_bit, const struct scope *scope)
{
    if (~idle_forking(&sched->idle) & active_bit)
        FETCH_OR(sched->idle.forking, active_bit, SEQ_CST);
    /* seq_cst: pairs with sleep_in_join(). A waiter looks again once it is counted as running. */
    if (LOAD(sched->idle.sleeping_waiters, SEQ_CST) != 0 && wake_waiters(scope))
        return;
    if (tasks_need_worker(sched, idle_word(&sched->idle)))
        wake_worker(sched, (struct need){true, WHOLE_WORD, NULL});
}

bool wake_recheck_active(struct sched *sched, uint64_t active_bits)
{
    active_bits &= idle_forking(&sched->idle);
    if (!active_bits)
        return false;
    if (table_shows_work(&sched->table, active_bits))
        return true;
    FETCH_AND(sched->idle.forking, ~active_bits, SEQ_CST); /* I5 */
    if (!table_shows_work(&sched->table, active_bits))
        return false;
    wake_for_tasks(sched, active_bits, NULL); /* also for whoever passed them over meanwhile */
    return true;
}

static void look_again(struct sched *sched, uint64_t mask, struct worker *self)
{
    uint64_t word = idle_word(&sched->idle) & mask;
    if (jobs_need_worker(sched, word) && injector_has_jobs(sched->injector))
        wake_worker(sched, (struct need){false, mask, self});
    else if (tasks_need_worker(sched, word) && wake_recheck_active(sched, ALL_ACTIVE_BITS))
        wake_worker(sched, (struct need){true, mask, self});
}

void wake_if_needed(struct sched *sched)
{
    look_again(sched, WHOLE_WORD, NULL);
}

void wake_after_resize(struct sched *sched, size_t old_core)
{
    size_t core = LOAD(sched->workers.core, RELAXED);
    idle_notify_sleepers(&sched->idle);
    uint64_t waiting = injector_waiting(sched->injector);
    for (size_t added = 0; old_core + added < core && added < waiting; added++)
        if (!sched_is_below_core(sched) || !workers_start(sched, NO_JOB, false))
            break;
    spares_reconsider(sched);
    pthread_mutex_unlock(&sched->lock);
    injector_wake_producers(sched->injector);
    wake_if_needed(sched);
}

void wake_more(struct sched *sched)
{
    for (unsigned i = 0; i < FAN_OUT; i++)
        if (idle_running(idle_word(&sched->idle)) < LOAD(sched->workers.cpus, RELAXED)) /* a hint */
            look_again(sched, BUT_SEARCHERS, NULL);
}

void wake_for_crowd(struct sched *sched, size_t threads)
{
    if (threads > FAN_OUT && idle_running(idle_word(&sched->idle)) < threads)
        wake_more(sched);
}

void wake_step_in(struct thread_context *context)
{
    if (context->regions > 0)
        return;
    if (context->is_worker)
        idle_add(&context->sched->idle, IDLE_AWAKE);
    else
        FETCH_ADD(context->sched->idle.visitors, 1, SEQ_CST);
}

void wake_step_out(struct thread_context *context)
{
    if (context->regions > 0)
        return;
    wake_count_visitor(context);
    if (context->is_worker)
        FETCH_SUB(context->sched->idle.word, IDLE_AWAKE, SEQ_CST);
    else
        FETCH_SUB(context->sched->idle.visitors, 1, SEQ_CST);
    wake_if_needed(context->sched);
}

void wake_end_visit(struct thread_context *context)
{
    struct sched *sched = context->sched;
    if (context->regions > 0 || context->is_uncounted)
        return;
    FETCH_SUB(sched->idle.visitors, 1, SEQ_CST);
    /* It has no work itself, and takes no job's place. Its bit may stay for its next visit. */
    uint64_t others = idle_forking(&sched->idle);
    if (others == context->victim.active_bit && !table_shares_active_bits(&sched->table))
        others = 0;
    if (others)
        wake_if_needed(sched);
}

void wake_count_searcher(struct worker *worker, enum search_reason reason)
{
    struct sched *sched = worker_sched(worker);
    if (worker->is_counted)
        return;
    uint64_t word = idle_word(&sched->idle);
    if (idle_searchers(word) >= (reason == OUT_OF_WORK ? COUNTED_SEARCHERS : 1) ||
        (reason == OUT_OF_TASKS && !tasks_need_worker(sched, word)))
        return;
    word %= IDLE_VISITED;
    worker->is_counted = CAS(sched->idle.word, word, word + IDLE_SEARCHING, SEQ_CST);
}

void wake_end_search(struct worker *worker)
{
    struct sched *sched = worker_sched(worker);
    if (!worker->is_counted)
        return;
    worker->is_counted = false;
    FETCH_SUB(sched->idle.word, IDLE_SEARCHING, SEQ_CST);
    wake_if_needed(sched);
    spares_notify(sched);
}

void wake_register_sleeper(struct worker *worker)
{
    struct sched *sched = worker_sched(worker);
    wake_recheck_active(sched, worker->context.victim.active_bit);
    idle_park(&sched->idle, worker);
    look_again(sched, WHOLE_WORD, worker);
}
