/* Every access to the word and to the active bits is seq_cst, and pairs with the publication of
 * work (see idle.h). */
#include "sched/workers/idle.h"

#include "sched/sched.h"
#include "sched/steal/search.h"

#define COUNT_MASK ((UINT64_C(1) << 18) - 1)
#define AWAKE UINT64_C(1)
#define SEARCHING (UINT64_C(1) << 18)
#define SLEEPERS (UINT64_C(1) << 36) /* the list is not empty */
#define BLOCKING (UINT64_C(1) << 37)
#define VISITOR (UINT64_C(1) << 38)

/* Masks for the word. A decision under the second takes no account of searchers. */
#define WHOLE_WORD UINT64_MAX
#define BUT_SEARCHERS (~(COUNT_MASK * SEARCHING))

#define FAN_OUT 2

static uint64_t read_word(struct sched *sched)
{
    return LOAD(sched->idle.word, SEQ_CST);
}

static uint64_t searchers(uint64_t word)
{
    return word / SEARCHING & COUNT_MASK;
}

static size_t running(uint64_t word)
{
    return (size_t)(word & COUNT_MASK) + (word >= VISITOR);
}

static bool tasks_need_worker(struct sched *sched, uint64_t word)
{
    return searchers(word) == 0 && running(word) < workers_width(&sched->workers) &&
           ((word & SLEEPERS) || workers_can_grow(&sched->workers));
}

static inline bool jobs_need_worker(struct sched *sched, uint64_t word)
{
    return (word & (SLEEPERS | BLOCKING)) && searchers(word) == 0 &&
           ((word & SLEEPERS) || tasks_need_worker(sched, word % VISITOR));
}

/* Take a worker off the list of sleepers and count it as a searcher. Under the lock. */
static void unpark(struct idle *idle, struct thread_context *worker)
{
    if (worker->next_sleeper)
        worker->next_sleeper->previous_sleeper = worker->previous_sleeper;
    if (worker->previous_sleeper)
        worker->previous_sleeper->next_sleeper = worker->next_sleeper;
    else
        idle->sleepers = worker->next_sleeper;
    FETCH_ADD(idle->word, AWAKE + SEARCHING - (idle->sleepers ? 0 : SLEEPERS), SEQ_CST);
    /* relaxed: a hint. */
    STORE(worker->waker_cpu, worker == this_thread.current ? -1 : thread_cpu(), RELAXED);
    /* release: pairs with the sleeper's load, so that its own changes to the word come later. */
    STORE(worker->unparked, true, RELEASE);
}

static void wake_worker(struct sched *sched, bool for_tasks, uint64_t mask)
{
    pthread_mutex_lock(&sched->lock);
    uint64_t word = read_word(sched) & mask;
    bool needed = for_tasks ? tasks_need_worker(sched, word) : jobs_need_worker(sched, word);
    struct thread_context *sleeper = needed ? sched->idle.sleepers : NULL;
    if (sleeper) {
        /* Ring outside the lock, which the sleeper may soon want. By then it could have retired. */
        rcu_enter();
        unpark(&sched->idle, sleeper);
    } else if (needed) {
        workers_start_thief(sched);
    }
    pthread_mutex_unlock(&sched->lock);
    if (sleeper) {
        event_count_notify(&sleeper->event_count);
        rcu_leave();
    }
}

void idle_announce_job(struct sched *sched)
{
    if (jobs_need_worker(sched, read_word(sched)))
        wake_worker(sched, false, WHOLE_WORD);
}

/* Wake each sleeping waiter whose wait covers `scope`. */
static bool wake_waiters(const struct scope *scope)
{
    bool woke = false;
    /* relaxed: the chain is alive (S1), and was published to us with our own work. */
    for (; scope; scope = LOAD(scope->parent, RELAXED))
        if (scope->waiter && context_wake(scope->waiter, LOAD(scope->key, RELAXED)))
            woke = true;
    return woke;
}

uint64_t idle_forking(struct sched *sched)
{
    return LOAD(sched->idle.forking, SEQ_CST);
}

void idle_announce_tasks(struct sched *sched, uint64_t active_bit, const struct scope *scope)
{
    if (~idle_forking(sched) & active_bit)
        FETCH_OR(sched->idle.forking, active_bit, SEQ_CST);
    /* seq_cst: pairs with sleep_in_wait(). A waiter looks again once it is counted as running. */
    if (LOAD(sched->idle.sleeping_waiters, SEQ_CST) != 0 && wake_waiters(scope))
        return;
    if (tasks_need_worker(sched, read_word(sched)))
        wake_worker(sched, true, WHOLE_WORD);
}

/* Whether a context that has one of these active bits has work. If none has, take them out (I5). */
static bool confirm_active_bits(struct sched *sched, uint64_t active_bits)
{
    active_bits &= idle_forking(sched);
    if (!active_bits)
        return false;
    if (search_sees_work(sched, active_bits))
        return true;
    FETCH_AND(sched->idle.forking, ~active_bits, SEQ_CST);
    if (!search_sees_work(sched, active_bits))
        return false;
    idle_announce_tasks(sched, active_bits, NULL); /* also for whoever passed them over meanwhile */
    return true;
}

bool idle_confirm_forking(struct sched *sched)
{
    return confirm_active_bits(sched, ALL_ACTIVE_BITS);
}

bool idle_has_worker(struct sched *sched)
{
    uint64_t word = read_word(sched);
    return searchers(word) > 0 || (word & SLEEPERS);
}

size_t idle_count_awake(struct sched *sched)
{
    return (size_t)(read_word(sched) & COUNT_MASK);
}

bool idle_is_crowded(struct sched *sched)
{
    return running(read_word(sched)) > workers_width(&sched->workers);
}

static void look_again(struct sched *sched, uint64_t word, uint64_t mask)
{
    if (jobs_need_worker(sched, word & mask) && priorities_have_items(&sched->injector.priorities))
        wake_worker(sched, false, mask);
    else if (tasks_need_worker(sched, word & mask) && idle_confirm_forking(sched))
        wake_worker(sched, true, mask);
}

void idle_look_again(struct sched *sched)
{
    look_again(sched, read_word(sched), WHOLE_WORD);
}

void idle_spread_word(struct sched *sched)
{
    for (unsigned i = 0; i < FAN_OUT; i++) {
        uint64_t word = read_word(sched);
        if (running(word) < LOAD(sched->workers.cpus, RELAXED)) /* relaxed: a hint */
            look_again(sched, word, BUT_SEARCHERS);
    }
}

static void lower(struct sched *sched, uint64_t counts)
{
    look_again(sched, FETCH_SUB(sched->idle.word, counts, SEQ_CST) - counts, WHOLE_WORD);
}

void idle_step_in(struct thread_context *context)
{
    if (context->regions == 0)
        FETCH_ADD(context->sched->idle.word, context->is_worker ? AWAKE : VISITOR, SEQ_CST);
}

void idle_step_out(struct thread_context *context)
{
    if (context->regions == 0)
        lower(context->sched, context->is_worker ? AWAKE : VISITOR);
}

void idle_count_newcomer(struct sched *sched, bool searching)
{
    FETCH_ADD(sched->idle.word, AWAKE + (searching ? SEARCHING : 0), SEQ_CST);
}

void idle_uncount_newcomer(struct sched *sched, bool searching)
{
    uint64_t counts = AWAKE + (searching ? SEARCHING : 0);
    uint64_t word = FETCH_SUB(sched->idle.word, counts, SEQ_CST) - counts;
    /* Others may have left their work to it. A sleeper's search makes up for that. */
    struct thread_context *sleeper = sched->idle.sleepers;
    if (sleeper && searchers(word) == 0) {
        unpark(&sched->idle, sleeper);
        event_count_notify(&sleeper->event_count);
    }
}

void idle_set_blocking(struct sched *sched, bool blocking)
{
    if (blocking)
        FETCH_OR(sched->idle.word, BLOCKING, SEQ_CST);
    else
        FETCH_AND(sched->idle.word, ~BLOCKING, SEQ_CST);
}

void idle_begin_search(struct sched *sched)
{
    FETCH_ADD(sched->idle.word, SEARCHING, SEQ_CST);
}

void idle_end_search(struct sched *sched)
{
    lower(sched, SEARCHING);
    spares_notify(sched);
}

void idle_park(struct thread_context *worker)
{
    struct sched *sched = worker->sched;
    struct idle *idle = &sched->idle;
    confirm_active_bits(sched, worker->active_bit);
    pthread_mutex_lock(&sched->lock);
    /* relaxed: the lock orders this before unpark(). */
    STORE(worker->unparked, false, RELAXED);
    uint64_t counts = AWAKE + SEARCHING - (idle->sleepers ? 0 : SLEEPERS);
    worker->previous_sleeper = NULL;
    worker->next_sleeper = idle->sleepers;
    if (idle->sleepers)
        idle->sleepers->previous_sleeper = worker;
    idle->sleepers = worker;
    uint64_t word = FETCH_SUB(idle->word, counts, SEQ_CST) - counts;
    pthread_mutex_unlock(&sched->lock);
    look_again(sched, word, WHOLE_WORD); /* if that wakes anyone, it is most likely us */
}

void idle_cancel_park(struct thread_context *worker)
{
    struct sched *sched = worker->sched;
    pthread_mutex_lock(&sched->lock);
    /* relaxed: written under the lock. */
    if (!LOAD(worker->unparked, RELAXED))
        unpark(&sched->idle, worker);
    pthread_mutex_unlock(&sched->lock);
}

/* A thread sleeps on its current context's event count only in a join. A worker that waits for
 * anything else has seen to its own stand-in. */
static void count_absent(struct thread_context *context, const struct event_count *event_count,
                         bool begins)
{
    bool joins = this_thread.current && event_count == &this_thread.current->event_count;
    bool joins_here = event_count == &context->event_count;
    if (context->is_worker && joins && context->regions == 0) {
        spares_count_absent(context->sched, joins_here ? WORKER_JOINING : WORKER_JOINING_ELSEWHERE,
                            begins);
    } else if (!context->is_worker && !joins_here) {
        spares_count_absent(context->sched, VISITOR_BLOCKED, begins);
        if (begins && context->regions > 0) /* it has stepped out already */
            idle_look_again(context->sched);
    }
}

bool idle_sleep_aside(struct event_count *event_count, uint32_t epoch, int64_t deadline)
{
    for (struct thread_context *context = this_thread.held; context; context = context->next_held) {
        count_absent(context, event_count, true);
        idle_step_out(context);
    }
    bool is_notified = event_count_wait(event_count, epoch, deadline);
    for (struct thread_context *context = this_thread.held; context; context = context->next_held) {
        idle_step_in(context);
        count_absent(context, event_count, false);
    }
    return is_notified;
}

void idle_notify_sleepers(struct sched *sched)
{
    for (struct thread_context *context = sched->idle.sleepers; context;
         context = context->next_sleeper)
        event_count_notify(&context->event_count);
}
