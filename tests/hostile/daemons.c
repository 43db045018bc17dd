/* P14: a child frees as it goes and can exit, whatever its parent did with Skua or with liburcu.
 * This is no Criterion program, because some parents must never have had a second thread. */
#include "child.h"
#include "refuse_membarrier.h"
#include "tour.h"

#include "os/backoff.h"
#include "os/process.h"
#include "os/rcu.h"
#include "os/thread_exit.h"
#include "support/check.h"
#include "support/gate.h"
#include "support/poll.h"
#include "support/sizes.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <urcu/urcu-bp.h>

#define MIB ((size_t)1 << 20)

/* Each flavour's header has the same guard around what they share, so only one can be included. */
extern const struct rcu_flavor_struct urcu_mb_flavor;
extern const struct rcu_flavor_struct urcu_memb_flavor;
extern const struct rcu_flavor_struct urcu_qsbr_flavor;

static const struct rcu_flavor_struct *host_flavor; /* NULL if the program has no use for liburcu */
static struct gate never = GATE_INIT;
static atomic_bool is_over;

static pthread_t start(void *(*entry)(void *), void *arg)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, entry, arg) == 0);
    return thread;
}

static size_t address_space(void)
{
    char pages[32];
    FILE *file = fopen("/proc/self/statm", "re");
    CHECK(file && fgets(pages, sizeof pages, file) && fclose(file) == 0);
    return strtoul(pages, NULL, 10) * (size_t)getpagesize();
}

static int do_nothing(void *unused)
{
    (void)unused;
    return 0;
}

/* Its workers read under RCU, and leave as soon as they are idle. */
static skua_pool *create_restless_pool(void)
{
    skua_config config = skua_config_fixed(2);
    config.queue_capacity = SKUA_UNBOUNDED;
    config.core_timeout = true;
    config.keep_alive_ns = 1;
    config.spin_ns = 0;
    skua_pool *pool;
    CHECK(skua_pool_create(&pool, &config) == SKUA_OK);
    return pool;
}

static void stay_flat(void)
{
    skua_pool *pool = create_restless_pool();
    size_t before = address_space();
    for (size_t round = test_size(50, 2000); round > 0;
         round--) { /* each leaves a stack of 8 MiB */
        CHECK(skua_execute(pool, do_nothing, NULL) == SKUA_OK);
        POLL_UNTIL(skua_pool_stats(pool).threads == 0);
    }
    POLL_UNTIL(address_space() < before + 128 * MIB);
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
}

static void stay_flat_for_two_generations(void)
{
    stay_flat();
    child_must_pass(stay_flat);
}

static int is_registered(void *unused)
{
    (void)unused;
    rcu_enter();
    rcu_leave();
    return rcu_is_registered();
}

static void have_workers_in_liburcu(void)
{
    skua_future *future;
    int code;
    CHECK(skua_submit(NULL, is_registered, NULL, &future) == SKUA_OK);
    CHECK(skua_future_get(future, SKUA_FOREVER, &code) == SKUA_FAILED && code == 1);
}

static int read_without_room(void *unused)
{
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_AS, &limit) == 0);
    struct rlimit nothing_more = {.rlim_cur = 0, .rlim_max = limit.rlim_max};
    CHECK(setrlimit(RLIMIT_AS, &nothing_more) == 0);
    void *probe = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int has_registered = is_registered(unused);
    CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
    return has_registered && probe == MAP_FAILED; /* an emulator may ignore the limit */
}

/* liburcu maps its first records for the first thread that registers, or aborts. */
static void worker_without_memory_stays_out_of_liburcu(void)
{
    skua_pool *pool;
    skua_config config = skua_config_single();
    skua_future *future;
    CHECK(skua_pool_create(&pool, &config) == SKUA_OK);
    CHECK(skua_submit(pool, read_without_room, NULL, &future) == SKUA_OK);
    CHECK(skua_future_get(future, SKUA_FOREVER, NULL) == SKUA_OK);
    skua_future_release(future);
    tour_tasks(pool);
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
}

static void parent_never_uses_skua(void)
{
    child_must_pass(have_workers_in_liburcu);
    child_must_pass(stay_flat_for_two_generations);
}

static void parent_uses_skua(void)
{
    tour_tasks(NULL);
    stay_flat();
    child_must_pass(stay_flat_for_two_generations);
}

/* --- Programs that use liburcu themselves --- */

static int register_this_thread(void *unused)
{
    (void)unused;
    host_flavor->register_thread();
    host_flavor->read_lock();
    host_flavor->read_unlock();
    host_flavor->unregister_thread();
    return 0;
}

static void *read_for_ever(void *unused)
{
    host_flavor->register_thread();
    host_flavor->read_lock();
    gate_wait(&never);
    return unused;
}

static void *wait_for_that_reader(void *unused)
{
    gate_arrive(&never);
    host_flavor->update_synchronize_rcu();
    return unused;
}

static void parent_leaves_liburcu_locked(void)
{
    skua_pool *pool = create_restless_pool();
    CHECK(skua_execute(pool, register_this_thread, NULL) == SKUA_OK);
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
    start(read_for_ever, NULL);
    gate_await_arrivals(&never, 1);
    start(wait_for_that_reader, NULL);
    gate_await_arrivals(&never, 2);
    child_must_pass(stay_flat);
}

/* --- Exit --- */

static _Thread_local bool is_forker;
static atomic_bool holds_locks_longer;

/* This replaces the C library's for liburcu too, so that forks often find its locks held. */
int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    static _Thread_local union {
        void *address;
        int (*call)(pthread_mutex_t *mutex);
    } real;
    if (!real.address)
        real.address = dlsym(RTLD_NEXT, "pthread_mutex_unlock");
    if (holds_locks_longer && !is_forker)
        thread_yield();
    return real.call(mutex);
}

static void *submit_once(void *pool)
{
    CHECK(skua_execute(pool, do_nothing, NULL) == SKUA_OK);
    CHECK(!rcu_is_registered()); /* U1 */
    return NULL;
}

static void *start_submitters(void *pool)
{
    while (!is_over)
        CHECK(pthread_join(start(submit_once, pool), NULL) == 0);
    return NULL;
}

static void leave(void)
{
    exit(EXIT_SUCCESS); /* NOLINT(concurrency-mt-unsafe): that is what is tested */
}

static void fork_amid_short_lived_threads(void (*body)(void), size_t children)
{
    skua_pool *pool = create_restless_pool();
    pthread_t starters[] = {start(start_submitters, pool), start(start_submitters, pool)};
    for (; children > 0; children--)
        child_must_pass(body);
    is_over = true;
    CHECK(pthread_join(starters[0], NULL) == 0 && pthread_join(starters[1], NULL) == 0);
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
}

static void children_exit(void)
{
    is_forker = true;
    holds_locks_longer = true;
    fork_amid_short_lived_threads(leave, test_size(500, 100000));
}

static void stay_flat_and_leave(void)
{
    stay_flat();
    urcu_bp_synchronize_rcu();
    leave();
}

static void parent_has_liburcu_fork_handlers(void)
{
    CHECK(pthread_atfork(urcu_bp_before_fork, urcu_bp_after_fork_parent,
                         urcu_bp_after_fork_child) == 0);
    child_must_pass(stay_flat_and_leave);
    fork_amid_short_lived_threads(stay_flat_and_leave, test_size(3, 100));
}

static pthread_key_t program_s_key;
static atomic_bool has_run_destructor;

static void read_in_a_destructor(void *unused)
{
    CHECK(!is_registered(unused)); /* U1: no fork would wait for it to leave again */
    has_run_destructor = true;
}

static int set_the_key(void *unused)
{
    (void)unused;
    return pthread_setspecific(program_s_key, &program_s_key);
}

static void destructors_stay_out_of_liburcu(void)
{
    CHECK(pthread_key_create(&program_s_key, read_in_a_destructor) == 0);
    skua_pool *pool = create_restless_pool();
    CHECK(skua_execute(pool, set_the_key, NULL) == SKUA_OK);
    CHECK(skua_pool_destroy(pool) == SKUA_OK && has_run_destructor);
}

static _Thread_local size_t back_offs;

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl*, readability-identifier-naming) */
void __real_backoff_wait(struct backoff *backoff);
void __wrap_backoff_wait(struct backoff *backoff);

void __wrap_backoff_wait(struct backoff *backoff)
{
    back_offs++;
    __real_backoff_wait(backoff);
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl*, readability-identifier-naming) */

static void allow_forks_and_fork(void)
{
    process_allow_forks();
    child_must_pass(leave);
    CHECK(back_offs == 0);
}

/* As a destructor on an exiting worker may. */
static void deferrer_forks_without_waiting(void)
{
    process_defer_forks();
    child_must_pass(allow_forks_and_fork);
    allow_forks_and_fork();
}

/* --- Grace periods --- */

static void leave_section_and_read_anew(void)
{
    rcu_leave();
    stay_flat();
}

/* As a signal handler may, which in the child need not return. */
static void reader_forks(void)
{
    rcu_enter();
    child_must_pass(stay_flat);
    child_must_pass(leave_section_and_read_anew);
    rcu_leave();
}

static _Atomic(int *) shared;
static bool readers_are_workers;
static atomic_size_t sections;

static void *read_until_over(void *exit)
{
    if (readers_are_workers)
        rcu_mark_worker();
    while (!is_over) {
        rcu_enter();
        const volatile int *seen = shared;
        rcu_enter();
        rcu_leave();
        sections++;
        thread_yield();
        CHECK(*seen == 1);
        rcu_leave();
    }
    thread_exit_begin(exit);
    return NULL;
}

static void *read_once(void *unused)
{
    rcu_enter();
    rcu_leave();
    return unused;
}

static void grace_periods_cover_readers(void)
{
    static int values[2] = {1};
    struct thread_exit exits[2] = {0};
    pthread_t readers[2];
    shared = &values[0];
    for (size_t i = 0; i < 2; i++) {
        readers[i] = start(read_until_over, &exits[i]);
        POLL_UNTIL(sections > 0);
        for (size_t passers = 0; i == 0 && passers < 255; passers++) /* so that both share counts */
            CHECK(pthread_join(start(read_once, NULL), NULL) == 0);
    }
    for (size_t round = 1; round < test_size(20, 500); round++) {
        values[round % 2] = 1;
        shared = &values[round % 2];
        rcu_wait_for_readers();
        values[(round + 1) % 2] = 0;
        size_t begun = sections;
        POLL_UNTIL(sections > begun + 2);
    }
    is_over = true;
    for (size_t i = 0; i < 2; i++)
        thread_exit_await(&exits[i], readers[i]);
}

static void membarrier_is_refused_late(void)
{
    tour_new_pool();
    if (!refuse_membarrier())
        return; /* this system has no seccomp filters */
    grace_periods_cover_readers();
    stay_flat();
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define RUN(scenario) \
    (CHECK(puts(#scenario) >= 0 && fflush(stdout) == 0), child_must_pass(scenario))

int main(void)
{
    mallopt(M_ARENA_MAX, 1); /* NOLINT(concurrency-mt-unsafe): more would take address space too */
    RUN(parent_never_uses_skua);
    RUN(parent_uses_skua);
    RUN(worker_without_memory_stays_out_of_liburcu);
    RUN(destructors_stay_out_of_liburcu);
    RUN(deferrer_forks_without_waiting);
    RUN(reader_forks);
    const struct rcu_flavor_struct *flavors[] = {&urcu_bp_flavor, &urcu_mb_flavor,
                                                 &urcu_memb_flavor, &urcu_qsbr_flavor, NULL};
    for (size_t i = 0; (host_flavor = flavors[i]); i++)
        RUN(parent_leaves_liburcu_locked);
    RUN(parent_has_liburcu_fork_handlers);
    RUN(grace_periods_cover_readers);
    readers_are_workers = true;
    RUN(grace_periods_cover_readers);
    RUN(membarrier_is_refused_late);
    children_exit(); /* not in a child, whose watchdog would end the long form */
    return EXIT_SUCCESS;
}
