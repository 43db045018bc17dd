/* conservation.c: no job is lost, and none ends twice.
 *
 * In each round eight producers submit to a new pool, cancel each other's jobs, resize the pool and
 * shut it down. Afterwards every job's record is checked, and the pool's counters against their
 * sum. Producers share only relaxed atomics and futures, so that they hide no race in the library.
 */
#include "support/check.h"
#include "support/gate.h"
#include "support/rng.h"
#include "support/sizes.h"
#include "support/watchdog.h"

#include <inttypes.h>
#include <skua.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    PRODUCERS = 8,
    JOBS = 8000, /* in a round */
    RECENT = 32, /* how far back a producer reaches to cancel or wait */
    MOST_THREADS = 5,
    FAILURE = 7
};

#define ADD(counter, amount) atomic_fetch_add_explicit(&(counter), amount, memory_order_relaxed)

enum form {
    PLAIN,     /* skua_execute() */
    OWNED,     /* with a release callback */
    ABANDONED, /* and a future that is released at once */
    TRIED,     /* and a future that is kept, through skua_try_submit() */
    KEPT,      /* the same, under the policy */
    FORMS
};

struct record {
    /* By its producer, before the submit call */
    enum form form;
    int code;
    bool forks;
    /* By its producer, afterwards */
    skua_status verdict;
    skua_future *_Atomic future;
    /* By whoever ends it. Plain, so that a second end is also a data race. */
    unsigned runs;
    unsigned withdrawals;
    unsigned hand_backs;
    unsigned releases;
};

struct round {
    skua_pool *pool;
    skua_pool *spill; /* takes what the rejection handler passes on */
    skua_policy policy;
    size_t shutdown_at;
    struct gate start;
    atomic_size_t next_job;
    atomic_size_t swept; /* by the counts that shutdown calls return */
    atomic_size_t spilled;
    atomic_size_t unread;
    struct record records[JOBS];
};

struct producer {
    struct round *round;
    struct rng rng;
    pthread_t thread;
};

static void add_one(void *count)
{
    ++*(unsigned *)count;
}

static int run(void *arg)
{
    struct record *record = arg;
    CHECK(record->releases == 0);
    unsigned spare = 0;
    if (record->forks)
        skua_join(add_one, &spare, add_one, &record->runs);
    else
        record->runs++;
    return record->code;
}

static void release(void *arg)
{
    ((struct record *)arg)->releases++;
}

static void receive(const skua_job *job, void *unused)
{
    (void)unused;
    ((struct record *)job->arg)->hand_backs++;
}

static void count_unread(const skua_job *job, int code, void *arg)
{
    CHECK(job->fn == run && code == FAILURE);
    ADD(((struct round *)arg)->unread, 1);
}

static skua_status spill(skua_pool *pool, skua_status reason, const skua_job *job,
                         skua_future **future, void *arg)
{
    struct round *round = arg;
    CHECK(pool == round->pool);
    if (reason != SKUA_FULL)
        return reason;
    ADD(round->spilled, 1);
    return skua_submit_with(round->spill, job, future);
}

static void submit(struct producer *self, struct record *record)
{
    skua_pool *pool = self->round->pool;
    enum form form = (enum form)rng_below(&self->rng, FORMS);
    record->form = form;
    record->code = rng_below(&self->rng, 8) == 0 ? FAILURE : 0;
    record->forks = rng_below(&self->rng, 64) == 0;

    skua_job job = {.fn = run, .arg = record, .release = release};
    skua_future *future = NULL;
    if (form == PLAIN)
        record->verdict = skua_execute(pool, run, record);
    else if (form == TRIED)
        record->verdict = skua_try_submit(pool, &job, &future);
    else
        record->verdict = skua_submit_with(pool, &job, form == OWNED ? NULL : &future);

    if (form == ABANDONED)
        skua_future_release(future);
    else /* release: pairs with meddle_with() */
        atomic_store_explicit(&record->future, future, memory_order_release);
}

static void meddle_with(struct producer *self, struct record *record)
{
    /* acquire: pairs with submit(). */
    skua_future *future = atomic_load_explicit(&record->future, memory_order_acquire);
    uint64_t choice = rng_below(&self->rng, 8);
    bool withdrew = false;
    if (!future)
        withdrew = choice == 0 && skua_remove(self->round->pool, run, record);
    else if (choice == 0)
        withdrew = skua_future_remove(future);
    else if (choice == 1)
        withdrew = skua_future_cancel(future);
    else if (choice == 2 && skua_future_get(future, SKUA_FOREVER, NULL) == SKUA_OK)
        CHECK(record->runs == 1 && record->releases == 1);
    if (withdrew)
        record->withdrawals++;
}

static void steer(struct producer *self)
{
    skua_pool *pool = self->round->pool;
    size_t max = 1 + rng_below(&self->rng, MOST_THREADS);
    CHECK(skua_pool_resize(pool, rng_below(&self->rng, max + 1), max) == SKUA_OK);
    int64_t keep_alive_ns = (int64_t)rng_below(&self->rng, 3) * 100000;
    bool core_timeout = keep_alive_ns > 0 && rng_below(&self->rng, 2);
    CHECK(skua_pool_set_keep_alive(pool, keep_alive_ns, core_timeout) == SKUA_OK);
    skua_pool_prestart(pool, rng_below(&self->rng, 2));
    skua_purge(pool);
    CHECK(skua_pool_stats(pool).peak_threads <= MOST_THREADS);
}

static void shut_down(struct producer *self)
{
    struct round *round = self->round;
    uint64_t choice = rng_below(&self->rng, 3);
    if (choice == 0)
        skua_shutdown(round->pool);
    else if (choice == 1)
        ADD(round->swept, skua_shutdown_now(round->pool));
    else
        ADD(round->swept, skua_shutdown_drain(round->pool, receive, NULL));
}

static void *produce(void *arg)
{
    struct producer *self = arg;
    struct round *round = self->round;
    gate_meet(&round->start, PRODUCERS);
    for (size_t job; (job = ADD(round->next_job, 1)) < JOBS;) {
        submit(self, &round->records[job]);
        meddle_with(self, &round->records[job - rng_below(&self->rng, job < RECENT ? 1 : RECENT)]);
        if (rng_below(&self->rng, 256) == 0)
            steer(self);
        if (job == round->shutdown_at || job == round->shutdown_at + 1)
            shut_down(self);
    }
    return NULL;
}

/* How jobs have ended, by their records. */
struct ledger {
    uint64_t done;
    uint64_t failed;
    uint64_t withdrawn;
    uint64_t handed_back;
    uint64_t unrun; /* dropped, or cancelled by a shutdown */
    uint64_t refused;
    uint64_t failures_read;
};

static void check_future(const struct record *record, struct ledger *ledger)
{
    int code;
    skua_status status = skua_future_get(record->future, 0, &code);
    if (record->runs)
        CHECK(status == (record->code ? SKUA_FAILED : SKUA_OK) && code == record->code);
    else if (record->withdrawals || record->hand_backs)
        CHECK(status == SKUA_CANCELLED);
    else
        CHECK(status == SKUA_CANCELLED || status == SKUA_DROPPED);
    ledger->failures_read += status == SKUA_FAILED;
    skua_future_release(record->future);
}

static void check_record(const struct record *record, skua_policy policy, struct ledger *ledger)
{
    unsigned ends = record->runs + record->withdrawals + record->hand_backs;
    if (record->verdict != SKUA_OK) {
        bool may_be_full = policy == SKUA_ABORT || record->form == TRIED;
        CHECK(record->verdict == SKUA_SHUTDOWN || (may_be_full && record->verdict == SKUA_FULL));
        CHECK(ends == 0 && record->releases == 0 && !record->future);
        ledger->refused++;
        return;
    }
    CHECK(ends <= 1);
    CHECK(record->releases == (record->form != PLAIN && !record->hand_backs));
    *(record->code ? &ledger->failed : &ledger->done) += record->runs;
    ledger->withdrawn += record->withdrawals;
    ledger->handed_back += record->hand_backs;
    ledger->unrun += ends == 0;
    if (record->form >= TRIED)
        check_future(record, ledger);
}

/* Destroy `pool`, and add its final counts to `sum`. */
static void retire(skua_pool *pool, skua_stats *sum)
{
    skua_shutdown(pool);
    CHECK(skua_await_termination(pool, SKUA_FOREVER) == SKUA_OK);
    skua_stats stats = skua_pool_stats(pool);
    CHECK(stats.threads == 0 && stats.active_jobs == 0 && stats.waiting_jobs == 0);
    CHECK(stats.completed + stats.caller_ran == stats.done + stats.failed);
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
    sum->done += stats.done;
    sum->failed += stats.failed;
    sum->cancelled += stats.cancelled;
    sum->dropped += stats.dropped;
    sum->handed_back += stats.handed_back;
    sum->refused += stats.refused;
}

static void audit(struct round *round, skua_stats *total)
{
    skua_stats before = *total;
    retire(round->pool, total);
    retire(round->spill, total);
    total->refused -= round->spilled;
    struct ledger ledger = {0};
    for (size_t job = 0; job < JOBS; job++)
        check_record(&round->records[job], round->policy, &ledger);

    uint64_t cancelled_by_shutdown = round->swept - ledger.handed_back;
    uint64_t dropped = total->dropped - before.dropped;
    CHECK(total->done - before.done == ledger.done);
    CHECK(total->failed - before.failed == ledger.failed);
    CHECK(total->cancelled - before.cancelled == ledger.withdrawn + cancelled_by_shutdown);
    CHECK(total->handed_back - before.handed_back == ledger.handed_back);
    CHECK(total->refused - before.refused == ledger.refused);
    CHECK(dropped + cancelled_by_shutdown == ledger.unrun);
    CHECK(dropped == 0 || round->policy == SKUA_DISCARD || round->policy == SKUA_DISCARD_OLDEST);
    CHECK(round->unread + ledger.failures_read == ledger.failed);
}

static void play_round(skua_policy policy, size_t capacity, struct rng *rng, skua_stats *total)
{
    struct round *round = calloc(1, sizeof *round);
    CHECK(round);
    round->policy = policy;
    round->shutdown_at = JOBS - rng_below(rng, JOBS / 8);
    round->start = (struct gate)GATE_INIT;

    skua_config config = skua_config_fixed(2);
    config.queue_capacity = capacity;
    config.policy = policy;
    config.grow_first = rng_below(rng, 2);
    config.spin_ns = (int64_t)rng_below(rng, 2) * 10000;
    config.hooks = (skua_hooks){.on_failure = count_unread, .on_reject = spill, .arg = round};
    CHECK(skua_pool_create(&round->pool, &config) == SKUA_OK);
    config.queue_capacity = 4;
    config.policy = SKUA_CALLER_RUNS;
    CHECK(skua_pool_create(&round->spill, &config) == SKUA_OK);

    struct producer producers[PRODUCERS];
    for (size_t i = 0; i < PRODUCERS; i++) {
        producers[i] = (struct producer){.round = round, .rng = rng_split(rng)};
        CHECK(pthread_create(&producers[i].thread, NULL, produce, &producers[i]) == 0);
    }
    for (size_t i = 0; i < PRODUCERS; i++)
        CHECK(pthread_join(producers[i].thread, NULL) == 0);
    CHECK(skua_await_idle(round->pool, SKUA_FOREVER) == SKUA_OK);
    audit(round, total);
    free(round);
}

static uint64_t accepted(const skua_stats *stats)
{
    return stats->done + stats->failed + stats->cancelled + stats->dropped + stats->handed_back;
}

int main(void)
{
    static const size_t capacities[] = {0, 1, 64, SKUA_UNBOUNDED};
    struct rng rng = rng_seeded();
    skua_stats total = {0};
    size_t rounds = 0;
    while (accepted(&total) <= test_size(300000, 10000000)) {
        for (skua_policy policy = SKUA_ABORT; policy <= SKUA_CUSTOM; policy++) {
            for (size_t i = 0; i < sizeof capacities / sizeof *capacities; i++, rounds++) {
                watchdog_arm("a round", 60);
                play_round(policy, capacities[i], &rng, &total);
            }
        }
    }
    printf("%zu rounds, %" PRIu64 " jobs accepted: %" PRIu64 " done, %" PRIu64 " failed, %" PRIu64
           " cancelled, %" PRIu64 " dropped, %" PRIu64 " handed back; %" PRIu64 " refused\n",
           rounds, accepted(&total), total.done, total.failed, total.cancelled, total.dropped,
           total.handed_back, total.refused);
    return EXIT_SUCCESS;
}
