/* What glibc forgives and musl does not: its pthread_exit() does not unwind, and its pthread_once()
 * does not survive a fork. This is no Criterion program, so that it can be built for both. */
#include "child.h"
#include "tour.h"

#include "support/check.h"
#include "support/gate.h"

#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static void run_on_a_thread(void *(*entry)(void *))
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, entry, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

/* --- pthread_exit() --- */

static int exit_thread(void *unused)
{
    pthread_exit(unused);
}

static void exit_in_a_job(void)
{
    skua_pool *pool;
    CHECK(skua_pool_create(&pool, NULL) == SKUA_OK);
    CHECK(skua_execute(pool, exit_thread, NULL) == SKUA_OK);
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
}

static int do_nothing(void *unused)
{
    (void)unused;
    return 0;
}

static void exit_when_done(skua_future *future, void *unused)
{
    (void)future;
    exit_thread(unused);
}

static void *call_back_here(void *unused)
{
    skua_future *future;
    CHECK(skua_submit(NULL, do_nothing, NULL, &future) == SKUA_OK);
    CHECK(skua_await_idle(NULL, SKUA_FOREVER) == SKUA_OK);
    CHECK(skua_future_on_done(future, exit_when_done, NULL) == SKUA_OK);
    return unused;
}

static void exit_in_a_callback(void)
{
    run_on_a_thread(call_back_here);
}

static void expect_the_message(void (*body)(void))
{
    struct ending ending = child_run(body);
    if (!WIFSIGNALED(ending.status) || WTERMSIG(ending.status) != SIGABRT ||
        !strstr(ending.errors, "pthread_exit() has left a function that Skua called"))
        FAIL("a child ended with status %#x: %s", (unsigned)ending.status, ending.errors);
}

static void spawned(void *unused)
{
    (void)unused;
}

static void exit_the_only_thread(void)
{
    exit_thread(NULL);
}

/* The child may not sync, so its thread has to be free to exit. */
static void fork_before_a_sync(void)
{
    skua_task task;
    skua_spawn(&task, spawned, NULL);
    child_must_pass(exit_the_only_thread);
    skua_sync(&task);
}

/* --- A fork at each step of what a process does only once --- */

static atomic_int steps_before_fork = -1;
static struct gate stopped = GATE_INIT;
static atomic_bool has_stopped;

static void step(void)
{
    if (steps_before_fork-- == 0) {
        has_stopped = true;
        gate_wait(&stopped);
    }
}

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl*, readability-identifier-naming) */
int __real_pthread_key_create(pthread_key_t *key, void (*destructor)(void *));
int __wrap_pthread_key_create(pthread_key_t *key, void (*destructor)(void *));
long __real_syscall(long number, ...);
long __wrap_syscall(long number, ...);

int __wrap_pthread_key_create(pthread_key_t *key, void (*destructor)(void *))
{
    step();
    return __real_pthread_key_create(key, destructor);
}

long __wrap_syscall(long number, ...)
{
    static atomic_bool has_asked;
    long args[6];
    va_list list;
    va_start(list, number);
    for (size_t i = 0; i < 6; i++)
        args[i] = va_arg(list, long); /* NOLINT(clang-analyzer-valist.*) */
    va_end(list);
    if (number == SYS_membarrier && !atomic_exchange(&has_asked, true))
        step();
    return __real_syscall(number, args[0], args[1], args[2], args[3], args[4], args[5]);
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl*, readability-identifier-naming) */

static void *use_skua_first(void *unused)
{
    tour_new_pool();
    gate_arrive(&stopped);
    return unused;
}

static int chosen_step;

static void fork_at_the_chosen_step(void)
{
    pthread_t thread;
    steps_before_fork = chosen_step;
    CHECK(pthread_create(&thread, NULL, use_skua_first, NULL) == 0);
    gate_await_arrivals(&stopped, 1);
    CHECK(has_stopped);
    child_must_pass(tour_new_pool);
    gate_open(&stopped);
    CHECK(pthread_join(thread, NULL) == 0);
}

int main(void)
{
    expect_the_message(exit_in_a_job);
    expect_the_message(exit_in_a_callback);
    child_must_pass(fork_before_a_sync);
    for (chosen_step = 0; chosen_step < 4; chosen_step++) /* membarrier, and three keys */
        child_must_pass(fork_at_the_chosen_step);
    return EXIT_SUCCESS;
}
