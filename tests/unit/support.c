/* The helpers in tests/support. If these are wrong, other tests pass for the wrong reason. */
#include "support/check.h"
#include "support/gate.h"
#include "support/poll.h"
#include "support/rng.h"
#include "support/sizes.h"
#include "support/threads.h"
#include "support/watchdog.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    THREADS = 4
};

static struct gate gate = GATE_INIT;
static atomic_int passed;

static void *wait_at_gate(void *unused)
{
    CHECK(pthread_setname_np(pthread_self(), "waiter") == 0);
    gate_wait(&gate);
    passed++;
    return unused;
}

static void *meet_at_gate(void *unused)
{
    gate_meet(&gate, THREADS + 1);
    passed++;
    return unused;
}

static void start_all(pthread_t threads[THREADS], void *(*body)(void *))
{
    for (int i = 0; i < THREADS; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, body, NULL), 0);
    gate_await_arrivals(&gate, THREADS);
}

static void join_all(pthread_t threads[THREADS])
{
    for (int i = 0; i < THREADS; i++)
        cr_assert_eq(pthread_join(threads[i], NULL), 0);
}

Test(gate, holds_threads_until_it_is_opened)
{
    pthread_t threads[THREADS];
    start_all(threads, wait_at_gate);
    gate_arrive(&gate);
    cr_assert_eq(gate_arrivals(&gate), THREADS + 1);
    cr_assert_eq(passed, 0);
    gate_open(&gate);
    join_all(threads);
    cr_assert_eq(passed, THREADS);
}

Test(gate, opens_for_the_last_party)
{
    pthread_t threads[THREADS];
    start_all(threads, meet_at_gate);
    cr_assert_eq(passed, 0);
    meet_at_gate(NULL);
    join_all(threads);
    cr_assert_eq(passed, THREADS + 1);
}

Test(threads, are_counted_as_they_come_and_go)
{
    size_t before = thread_count();
    pthread_t threads[THREADS];
    start_all(threads, wait_at_gate);
    cr_assert_eq(thread_count(), before + THREADS);
    cr_assert_eq(thread_count_named("wait"), THREADS);
    gate_open(&gate);
    join_all(threads);
    POLL_UNTIL(thread_count() == before);
}

Test(rng, repeats_from_the_seed_that_it_prints, .init = cr_redirect_stderr)
{
    cr_assert_eq(setenv("SKUA_TEST_SEED", "42", 1), 0); // NOLINT(concurrency-mt-unsafe)
    struct rng first = rng_seeded_for("a");
    struct rng second = rng_seeded_for("b");
    cr_assert_stderr_eq_str("a: SKUA_TEST_SEED=42\nb: SKUA_TEST_SEED=42\n");

    cr_assert_eq(rng_next(&first), rng_next(&second));
    struct rng child = rng_split(&first);
    cr_assert_neq(rng_next(&child), rng_next(&first));
}

Test(rng, reaches_every_value_below_the_bound)
{
    struct rng rng = rng_seeded();
    unsigned seen = 0;
    for (int i = 0; i < 1000; i++)
        seen |= 1U << rng_below(&rng, 5);
    cr_assert_eq(seen, 0x1f);
}

Test(sizes, visit_every_worker_count)
{
    size_t sum = 0;
    FOR_EACH_WORKER_COUNT (workers) {
        sum += workers;
    }
    cr_assert_eq(sum, 1 + 2 + 3 + 8 + 64);
}

Test(check, aborts_when_false, .signal = SIGABRT, .init = cr_redirect_stderr)
{
    CHECK(gate_arrivals(&gate) == 1);
}

Test(watchdog, aborts_a_hang, .signal = SIGABRT, .init = cr_redirect_stderr)
{
    watchdog_arm("a gate that never opens", 1);
    gate_wait(&gate);
}
