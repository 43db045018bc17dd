/* P13: the host's signals, and its clock. The linker's --wrap shows which clock the library uses.
 */
#include "tour.h"

#include "support/check.h"
#include "support/gate.h"
#include "support/poll.h"
#include "support/sizes.h"

#include <criterion/criterion.h>
#include <dirent.h>
#include <errno.h>
#include <linux/futex.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define WAIT_NS INT64_C(20000000)

/* --- The clock --- */

static atomic_size_t timed_sleeps;
static atomic_size_t interrupted_sleeps;

int __real_clock_gettime(clockid_t clock, struct timespec *now);
int __wrap_clock_gettime(clockid_t clock, struct timespec *now);
long __real_syscall(long number, ...);
long __wrap_syscall(long number, ...);

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    CHECK(clock != CLOCK_REALTIME && clock != CLOCK_REALTIME_COARSE);
    return __real_clock_gettime(clock, now);
}

long __wrap_syscall(long number, ...)
{
    long words[6];
    va_list list;
    va_start(list, number);
    for (size_t i = 0; i < 6; i++)
        words[i] = i < 3 || number == SYS_futex ? va_arg(list, long) : 0;
    va_end(list);

    /* Only this form takes an absolute deadline on the monotonic clock. */
    bool is_timed = number == SYS_futex && words[3] != 0;
    CHECK(!is_timed || (int)words[1] == FUTEX_WAIT_BITSET_PRIVATE);
    timed_sleeps += is_timed;
    long result =
        __real_syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    interrupted_sleeps += result < 0 && errno == EINTR;
    return result;
}

/* --- A storm of signals, whose handler does not restart system calls --- */

static atomic_bool is_over;
static _Thread_local bool is_host_thread;
static atomic_size_t handled_by_host;
static atomic_size_t handled_by_others;

static void count_signal(int signal_number)
{
    (void)signal_number;
    ++*(is_host_thread ? &handled_by_host : &handled_by_others);
}

static void *signal_every_thread(void *unused)
{
    is_host_thread = true;
    while (!is_over) {
        DIR *threads = opendir("/proc/self/task");
        CHECK(threads);
        /* NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream */
        for (struct dirent *entry; (entry = readdir(threads));) {
            pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
            if (thread > 0 && thread != gettid())
                (void)tgkill(getpid(), thread, SIGUSR1); /* it may have exited */
        }
        CHECK(closedir(threads) == 0);
        usleep(50);
    }
    return unused;
}

static pthread_t storm;

static void start_storm(void)
{
    is_host_thread = true;
    CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count_signal}, NULL) == 0);
    CHECK(pthread_create(&storm, NULL, signal_every_thread, NULL) == 0);
    POLL_UNTIL(handled_by_host > 0);
}

static void end_storm(void)
{
    is_over = true;
    CHECK(pthread_join(storm, NULL) == 0);
}

static skua_pool *open_pool(size_t workers, size_t capacity)
{
    skua_config config = skua_config_fixed(workers);
    config.queue_capacity = capacity;
    config.spin_ns = 0;
    config.open_signals = SKUA_SIGNAL(SIGUSR1);
    config.policy = SKUA_BLOCK;
    config.block_timeout_ns = WAIT_NS;
    skua_pool *pool;
    CHECK(skua_pool_create(&pool, &config) == SKUA_OK);
    return pool;
}

Test(storm, loses_no_work_on_workers_that_are_open_to_it)
{
    start_storm();
    skua_pool *pool = open_pool(3, 64);
    for (size_t round = 0; round < test_size(20, 5000) || interrupted_sleeps < 100; round++) {
        tour_tasks(pool);
        tour_jobs(pool);
    }
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
    end_storm();
    cr_assert_gt(handled_by_others, 0);
}

Test(storm, never_reaches_a_thread_of_the_library_even_at_its_birth)
{
    start_storm();
    for (size_t round = 0; round < test_size(20, 5000) || handled_by_host < 100; round++)
        tour_new_pool();
    end_storm();
    cr_assert_eq(handled_by_others, 0);
}

static int block(void *gate)
{
    gate_wait(gate);
    return 0;
}

static int check_is_due(void *due_ns)
{
    CHECK(monotonic_ns() >= *(int64_t *)due_ns);
    return 0;
}

/* A wait that began again at each signal would never end. */
#define CHECK_LASTS(call, status)                 \
    do {                                          \
        int64_t start = monotonic_ns();           \
        CHECK((call) == (status));                \
        CHECK(monotonic_ns() - start >= WAIT_NS); \
    } while (0)

Test(storm, neither_shortens_nor_restarts_a_timed_wait)
{
    start_storm();
    struct gate hold = GATE_INIT;
    skua_pool *pool = open_pool(1, 0);
    skua_future *future;
    size_t index;
    CHECK(skua_submit(pool, block, &hold, &future) == SKUA_OK);
    CHECK_LASTS(skua_future_get(future, WAIT_NS, NULL), SKUA_TIMEOUT);
    CHECK_LASTS(skua_wait_any(&future, 1, WAIT_NS, &index), SKUA_TIMEOUT);
    CHECK_LASTS(skua_execute(pool, block, &hold), SKUA_TIMEOUT);
    CHECK_LASTS(skua_await_idle(pool, WAIT_NS), SKUA_TIMEOUT);
    CHECK_LASTS(skua_await_termination(pool, WAIT_NS), SKUA_TIMEOUT);
    while (interrupted_sleeps == 0)
        CHECK_LASTS(skua_sleep(WAIT_NS), SKUA_OK);
    gate_open(&hold);
    skua_future_release(future);

    int64_t due_ns = monotonic_ns() + WAIT_NS;
    skua_job job = {.fn = check_is_due, .arg = &due_ns};
    CHECK(skua_schedule(pool, &job, &(skua_timer){.delay_ns = WAIT_NS}, NULL) == SKUA_OK);
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
    end_storm();
    cr_assert_gt(timed_sleeps, 0);
}

/* --- The host's own handlers and masks --- */

static sigjmp_buf recovery;

static void recover(int signal_number)
{
    siglongjmp(recovery, signal_number);
}

static int touch(void *page)
{
    if (sigsetjmp(recovery, 1) != 0)
        return SIGSEGV;
    *(volatile char *)page = 1;
    return 0;
}

Test(host, handles_a_fault_in_a_job)
{
    void *guard = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(guard != MAP_FAILED);
    CHECK(sigaction(SIGSEGV, &(struct sigaction){.sa_handler = recover}, NULL) == 0);
    skua_future *future;
    int code;
    CHECK(skua_submit(NULL, touch, guard, &future) == SKUA_OK);
    cr_assert(skua_future_get(future, SKUA_FOREVER, &code) == SKUA_FAILED && code == SIGSEGV);
    skua_future_release(future);
}

Test(host, keeps_its_handlers_and_its_mask)
{
    struct sigaction before[SIGSYS + 1];
    for (int number = 1; number <= SIGSYS; number++)
        CHECK(sigaction(number, NULL, &before[number]) == 0);
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR2);
    CHECK(pthread_sigmask(SIG_SETMASK, &mask, NULL) == 0);

    tour_new_pool();

    CHECK(pthread_sigmask(SIG_SETMASK, NULL, &mask) == 0);
    for (int number = 1; number <= SIGSYS; number++) {
        struct sigaction after;
        CHECK(sigaction(number, NULL, &after) == 0);
        cr_assert(after.sa_handler == before[number].sa_handler, "signal %d", number);
        cr_assert_eq(sigismember(&mask, number), number == SIGUSR2, "signal %d", number);
    }
}
