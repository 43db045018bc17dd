/* Every access to the word and to the marks is seq_cst, and pairs with the publication of work (see
 * idle.h). */
#include "sched/idle.h"

#include "sched/sched.h"
#include "sched/search.h"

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
    return searchers(word) == 0 && running(word) < crew_width(&sched->crew) &&
           ((word & SLEEPERS) || crew_can_grow(&sched->crew));
}

static inline bool jobs_need_worker(struct sched *sched, uint64_t word)
{
    return (word & (SLEEPERS | BLOCKING)) && searchers(word) == 0 &&
           ((word & SLEEPERS) || tasks_need_worker(sched, word % VISITOR));
}

/* Take a worker off the list of sleepers and count it as a searcher. Under the lock. */
static void summon(struct idle *idle, struct lane *worker)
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
    STORE(worker->summoned, true, RELEASE);
}

static void wake_worker(struct sched *sched, bool for_tasks, uint64_t mask)
{
    pthread_mutex_lock(&sched->lock);
    uint64_t word = read_word(sched) & mask;
    bool needed = for_tasks ? tasks_need_worker(sched, word) : jobs_need_worker(sched, word);
    struct lane *sleeper = needed ? sched->idle.sleepers : NULL;
    if (sleeper) {
        /* Ring outside the lock, which the sleeper may soon want. By then it could have retired. */
        rcu_enter();
        summon(&sched->idle, sleeper);
    } else if (needed) {
        crew_start_thief(sched);
    }
    pthread_mutex_unlock(&sched->lock);
    if (sleeper) {
        doorbell_ring(&sleeper->bell);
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
        if (scope->waiter && lane_wake(scope->waiter, LOAD(scope->key, RELAXED)))
            woke = true;
    return woke;
}

uint64_t idle_forking(struct sched *sched)
{
    return LOAD(sched->idle.forking, SEQ_CST);
}

void idle_announce_tasks(struct sched *sched, uint64_t mark, const struct scope *scope)
{
    if (~idle_forking(sched) & mark)
        FETCH_OR(sched->idle.forking, mark, SEQ_CST);
    /* seq_cst: pairs with sleep_in_wait(). A waiter looks again once it is counted as running. */
    if (LOAD(sched->idle.sleeping_waiters, SEQ_CST) != 0 && wake_waiters(scope))
        return;
    if (tasks_need_worker(sched, read_word(sched)))
        wake_worker(sched, true, WHOLE_WORD);
}

/* Whether a lane that has one of these marks has work. If none has, take them out (I5). */
static bool confirm_marks(struct sched *sched, uint64_t marks)
{
    marks &= idle_forking(sched);
    if (!marks)
        return false;
    if (search_sees_work(sched, marks))
        return true;
    FETCH_AND(sched->idle.forking, ~marks, SEQ_CST);
    if (!search_sees_work(sched, marks))
        return false;
    idle_announce_tasks(sched, marks, NULL); /* also for whoever passed them over meanwhile */
    return true;
}

bool idle_confirm_forking(struct sched *sched)
{
    return confirm_marks(sched, ALL_MARKS);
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
    return running(read_word(sched)) > crew_width(&sched->crew);
}

static void look_again(struct sched *sched, uint64_t word, uint64_t mask)
{
    if (jobs_need_worker(sched, word & mask) && levels_have_items(&sched->inbox.levels))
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
        if (running(word) < LOAD(sched->crew.cpus, RELAXED)) /* relaxed: a hint */
            look_again(sched, word, BUT_SEARCHERS);
    }
}

static void lower(struct sched *sched, uint64_t counts)
{
    look_again(sched, FETCH_SUB(sched->idle.word, counts, SEQ_CST) - counts, WHOLE_WORD);
}

void idle_step_in(struct lane *lane)
{
    if (lane->regions == 0)
        FETCH_ADD(lane->sched->idle.word, lane->is_worker ? AWAKE : VISITOR, SEQ_CST);
}

void idle_step_out(struct lane *lane)
{
    if (lane->regions == 0)
        lower(lane->sched, lane->is_worker ? AWAKE : VISITOR);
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
    struct lane *sleeper = sched->idle.sleepers;
    if (sleeper && searchers(word) == 0) {
        summon(&sched->idle, sleeper);
        doorbell_ring(&sleeper->bell);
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

void idle_park(struct lane *worker)
{
    struct sched *sched = worker->sched;
    struct idle *idle = &sched->idle;
    confirm_marks(sched, worker->mark);
    pthread_mutex_lock(&sched->lock);
    /* relaxed: the lock orders this before summon(). */
    STORE(worker->summoned, false, RELAXED);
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

void idle_unpark(struct lane *worker)
{
    struct sched *sched = worker->sched;
    pthread_mutex_lock(&sched->lock);
    /* relaxed: written under the lock. */
    if (!LOAD(worker->summoned, RELAXED))
        summon(&sched->idle, worker);
    pthread_mutex_unlock(&sched->lock);
}

/* A thread sleeps on its current lane's bell only in a join. A worker that waits for anything else
 * has seen to its own stand-in. */
static void count_absent(struct lane *lane, const struct doorbell *bell, bool begins)
{
    bool joins = this_thread.current && bell == &this_thread.current->bell;
    bool joins_here = bell == &lane->bell;
    if (lane->is_worker && joins && lane->regions == 0) {
        spares_count_absent(lane->sched, joins_here ? WORKER_JOINING : WORKER_JOINING_ELSEWHERE,
                            begins);
    } else if (!lane->is_worker && !joins_here) {
        spares_count_absent(lane->sched, VISITOR_BLOCKED, begins);
        if (begins && lane->regions > 0) /* it has stepped out already */
            idle_look_again(lane->sched);
    }
}

bool idle_sleep_aside(struct doorbell *bell, uint32_t ticket, int64_t deadline)
{
    for (struct lane *lane = this_thread.held; lane; lane = lane->next_held) {
        count_absent(lane, bell, true);
        idle_step_out(lane);
    }
    bool rung = doorbell_wait(bell, ticket, deadline);
    for (struct lane *lane = this_thread.held; lane; lane = lane->next_held) {
        idle_step_in(lane);
        count_absent(lane, bell, false);
    }
    return rung;
}

void idle_ring_sleepers(struct sched *sched)
{
    for (struct lane *lane = sched->idle.sleepers; lane; lane = lane->next_sleeper)
        doorbell_ring(&lane->bell);
}
