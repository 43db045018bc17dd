#include "sched/workers/wake.h"

/* Masks for the word. A decision under the second takes no account of searchers. */
#define WHOLE_WORD UINT64_MAX
#define BUT_SEARCHERS (~(IDLE_SLEEPERS - IDLE_SEARCHING))

#define FAN_OUT 2

static bool tasks_need_worker(struct sched *sched, uint64_t word)
{
    return idle_searchers(word) == 0 && idle_running(word) < sched_width(sched) &&
           ((word & IDLE_SLEEPERS) || sched_can_grow(sched));
}

static inline bool jobs_need_worker(struct sched *sched, uint64_t word)
{
    return (word & (IDLE_SLEEPERS | IDLE_BLOCKING)) && idle_searchers(word) == 0 &&
           ((word & IDLE_SLEEPERS) || tasks_need_worker(sched, word % IDLE_VISITOR));
}

static void wake_worker(struct sched *sched, bool for_tasks, uint64_t mask)
{
    pthread_mutex_lock(&sched->lock);
    uint64_t word = idle_word(&sched->idle) & mask;
    bool needed = for_tasks ? tasks_need_worker(sched, word) : jobs_need_worker(sched, word);
    struct worker *sleeper = needed ? sched->idle.sleepers : NULL;
    if (sleeper) {
        /* It is notified outside the lock, which it may soon want. By then it could have left. */
        rcu_enter();
        idle_unpark(&sched->idle, sleeper);
    } else if (needed) {
        workers_start_thief(sched);
    }
    pthread_mutex_unlock(&sched->lock);
    if (sleeper) {
        worker_notify(sleeper);
        rcu_leave();
    }
}

void wake_for_job(struct sched *sched)
{
    if (jobs_need_worker(sched, idle_word(&sched->idle)))
        wake_worker(sched, false, WHOLE_WORD);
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
        wake_worker(sched, true, WHOLE_WORD);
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

static void look_again(struct sched *sched, uint64_t word, uint64_t mask)
{
    if (jobs_need_worker(sched, word & mask) && injector_has_jobs(sched->injector))
        wake_worker(sched, false, mask);
    else if (tasks_need_worker(sched, word & mask) && wake_recheck_active(sched, ALL_ACTIVE_BITS))
        wake_worker(sched, true, mask);
}

void wake_if_needed(struct sched *sched)
{
    look_again(sched, idle_word(&sched->idle), WHOLE_WORD);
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
    for (unsigned i = 0; i < FAN_OUT; i++) {
        uint64_t word = idle_word(&sched->idle);
        if (idle_running(word) < LOAD(sched->workers.cpus, RELAXED)) /* relaxed: a hint */
            look_again(sched, word, BUT_SEARCHERS);
    }
}

static void lower(struct sched *sched, uint64_t counts)
{
    look_again(sched, FETCH_SUB(sched->idle.word, counts, SEQ_CST) - counts, WHOLE_WORD);
}

void wake_step_in(struct thread_context *context)
{
    if (context->regions == 0)
        idle_add(&context->sched->idle, context->is_worker ? IDLE_AWAKE : IDLE_VISITOR);
}

void wake_step_out(struct thread_context *context)
{
    if (context->regions == 0)
        lower(context->sched, context->is_worker ? IDLE_AWAKE : IDLE_VISITOR);
}

void wake_end_search(struct sched *sched)
{
    lower(sched, IDLE_SEARCHING);
    spares_notify(sched);
}

void wake_register_sleeper(struct worker *worker)
{
    struct sched *sched = worker_sched(worker);
    wake_recheck_active(sched, worker->context.victim.active_bit);
    pthread_mutex_lock(&sched->lock);
    uint64_t word = idle_park(&sched->idle, worker);
    pthread_mutex_unlock(&sched->lock);
    look_again(sched, word, WHOLE_WORD); /* if that wakes anyone, it is most likely us */
}

void wake_unregister_sleeper(struct worker *worker)
{
    struct sched *sched = worker_sched(worker);
    pthread_mutex_lock(&sched->lock);
    /* relaxed: written under the lock. */
    if (!LOAD(worker->unparked, RELAXED))
        idle_unpark(&sched->idle, worker);
    pthread_mutex_unlock(&sched->lock);
}
