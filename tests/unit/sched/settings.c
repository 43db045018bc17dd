/* P13: a pool's threads have the pool's settings, whichever thread starts them. */
#include "rig.h"

#include <criterion/criterion.h>
#include <dirent.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define KIB ((size_t)1024)
#define NOBODY 65534

struct traits {
    int nice;
    int policy;
    int cpus;
    int slack; /* which only the thread itself may read */
};

static struct traits traits_of(pid_t thread)
{
    cpu_set_t cpus;
    CHECK(sched_getaffinity(thread, sizeof cpus, &cpus) == 0);
    return (struct traits){getpriority(PRIO_PROCESS, (id_t)thread), sched_getscheduler(thread),
                           CPU_COUNT(&cpus), prctl(PR_GET_TIMERSLACK)};
}

static void read_traits(void *traits)
{
    *(struct traits *)traits = traits_of(0);
}

static struct traits traits_in_job(skua_pool *pool)
{
    struct traits traits;
    run_as_job(pool, read_traits, &traits);
    return traits;
}

static void check_same(struct traits got, struct traits wanted)
{
    if (memcmp(&got, &wanted, sizeof got) != 0)
        FAIL("nice %d, policy %d, %d CPUs and slack %d, not %d, %d, %d and %d", got.nice,
             got.policy, got.cpus, got.slack, wanted.nice, wanted.policy, wanted.cpus,
             wanted.slack);
}

/* 0 if there is none. */
static pid_t thread_named(const char *wanted)
{
    pid_t found = 0;
    DIR *threads = opendir("/proc/self/task");
    CHECK(threads);
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream */
    for (struct dirent *entry; (entry = readdir(threads));) {
        char text[PATH_MAX];
        CHECK(snprintf(text, sizeof text, "/proc/self/task/%s/comm", entry->d_name) > 0);
        FILE *name = fopen(text, "re");
        if (name && fgets(text, sizeof text, name) && strcmp(text, wanted) == 0)
            found = (pid_t)strtol(entry->d_name, NULL, 10);
        CHECK(!name || fclose(name) == 0);
    }
    CHECK(closedir(threads) == 0);
    return found;
}

static void *try_to_rise(void *may)
{
    int nice = getpriority(PRIO_PROCESS, 0);
    *(bool *)may = setpriority(PRIO_PROCESS, 0, nice - 1) == 0;
    return NULL;
}

static bool may_rise(void)
{
    bool may = false;
    await(launch(try_to_rise, &may));
    return may;
}

/* Without privilege, only in ways that the kernel lets a thread undo. */
static void step_into_the_background(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    CHECK(prctl(PR_SET_TIMERSLACK, 40 * MS) == 0);
    CHECK(!may_rise() || setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 2) == 0);
    CHECK(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}) == 0);
}

static void *start_threads_from_the_background(void *pool)
{
    step_into_the_background();
    skua_future *future;
    skua_job job = {.fn = count_job, .arg = &(unsigned){0}};
    CHECK(skua_pool_prestart(pool, 1) == 1);
    CHECK(skua_schedule(pool, &job, &(skua_timer){.delay_ns = MS}, &future) == SKUA_OK);
    CHECK(skua_future_get(future, SKUA_FOREVER, NULL) == SKUA_OK);
    skua_future_release(future);
    return NULL;
}

Test(settings, are_the_creators_and_not_the_starters)
{
    CHECK(prctl(PR_SET_TIMERSLACK, 70000) == 0);
    skua_pool *pool = open_pool(1);
    await(launch(start_threads_from_the_background, pool));
    check_same(traits_in_job(pool), traits_of(0));
    pid_t timer = thread_named("skua-timer\n");
    cr_assert_neq(timer, 0);
    check_same(traits_of(timer), traits_of(0));
    close_pool(pool);
}

Test(settings, of_the_default_pool_are_the_main_threads)
{
    set_skua_threads("1");
    CHECK(setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 1) == 0);
    await(launch(start_threads_from_the_background, NULL));
    check_same(traits_in_job(NULL), traits_of(0));
}

static struct traits traits_under(skua_config config)
{
    skua_pool *pool = open_pool_with(config);
    struct traits traits = traits_in_job(pool);
    close_pool(pool);
    return traits;
}

Test(settings, follow_the_config)
{
    struct traits own = traits_of(0);
    skua_config config = fixed_size(1);
    config.nice = own.nice < 19 ? own.nice + 1 : 19;
    config.scheduling = SKUA_SCHED_BATCH;
    check_same(traits_under(config),
               (struct traits){config.nice, SCHED_BATCH, own.cpus, own.slack});
    check_same(traits_of(0), own);

    config.scheduling = SKUA_SCHED_ROUND_ROBIN;
    config.realtime_priority = 1;
    if (!skua_config_error(&config))
        cr_assert_eq(traits_under(config).policy, SCHED_RR);
}

Test(settings, heed_a_creator_that_passes_nothing_on)
{
    CHECK(sched_setscheduler(0, SCHED_BATCH | SCHED_RESET_ON_FORK, &(struct sched_param){0}) == 0);
    if (may_rise())
        CHECK(setpriority(PRIO_PROCESS, 0, -1) == 0);
    struct traits traits = traits_under(fixed_size(1));
    cr_assert(traits.policy == SCHED_BATCH && traits.nice >= 0);
}

static void check_child(pid_t child)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    if (status != 0)
        FAIL("the child ended with status %#x", status);
}

static void in_child(void (*body)(void))
{
    pid_t child = fork();
    if (child == 0) {
        body();
        _exit(0);
    }
    check_child(child);
}

static void ask_for_too_much(void)
{
    CHECK(setrlimit(RLIMIT_NICE, &(struct rlimit){0}) == 0);
    CHECK(setrlimit(RLIMIT_RTPRIO, &(struct rlimit){0}) == 0);
    if (may_rise() && setuid(NOBODY) != 0)
        return;
    skua_config config = fixed_size(1);
    config.nice = -20;
    CHECK(strncmp(skua_config_error(&config), "nice", strlen("nice")) == 0);
    config = fixed_size(1);
    config.scheduling = SKUA_SCHED_FIFO;
    config.realtime_priority = 1;
    CHECK(strncmp(skua_config_error(&config), "scheduling", strlen("scheduling")) == 0);
    traits_in_job(NULL); /* it does without what its parent's default pool had */
}

Test(settings, that_the_kernel_would_refuse_are_named)
{
    skua_config config = fixed_size(1);
    if (may_rise())
        config.nice = traits_of(0).nice - 1;
    cr_assert_eq(skua_default_pool_configure(&config), SKUA_OK);
    in_child(ask_for_too_much);
}

#define KILL_ON(call)                                \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)

static void work_in_a_sandbox(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        KILL_ON(SYS_sched_setaffinity),
        KILL_ON(SYS_sched_setscheduler),
        KILL_ON(SYS_sched_setparam),
        KILL_ON(SYS_sched_setattr),
        KILL_ON(SYS_setpriority),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                &(struct sock_fprog){LENGTH(filter), filter}) == 0);
    skua_pool *pool = open_pool(3);
    skua_run(pool, meet_children, &(size_t){3});
    skua_job job = {.fn = count_job, .arg = &(unsigned){0}};
    CHECK(skua_schedule(pool, &job, &(skua_timer){.delay_ns = MS}, NULL) == SKUA_OK);
    close_pool(pool);
    traits_in_job(NULL);
}

Test(settings, that_are_right_already_are_not_set)
{
    in_child(work_in_a_sandbox);
}

/* --- The stack --- */

static _Thread_local volatile char large_table[240 * KIB];

static void measure_free_stack(void *size)
{
    large_table[0] = 1;
    pthread_attr_t attributes;
    void *lowest;
    CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
    CHECK(pthread_attr_getstack(&attributes, &lowest, size) == 0);
    CHECK(pthread_attr_destroy(&attributes) == 0);
    *(size_t *)size = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)lowest;
}

Test(stack, is_all_for_the_job_however_much_thread_local_storage_there_is)
{
    for (size_t size = 64 * KIB; size <= 1024 * KIB; size *= 4) {
        skua_config config = fixed_size(1);
        config.stack_size = size;
        config.pin_workers = true;
        skua_pool *pool = open_pool_with(config);
        size_t usable = 0;
        run_as_job(pool, measure_free_stack, &usable);
        cr_assert_geq(usable, size);
        close_pool(pool);
    }
}

/* --- The signal mask of a child --- */

static bool blocks(int signal_number)
{
    sigset_t mask;
    return pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, signal_number);
}

static void fork_and_look(void *is_blocked)
{
    pid_t child = fork();
    if (child == 0)
        _exit(blocks(SIGTERM) != *(bool *)is_blocked);
    check_child(child);
    CHECK(blocks(SIGTERM));
}

Test(signals, are_open_in_the_child_of_a_job_but_not_of_the_programs_own_thread)
{
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    cr_assert_eq(pthread_sigmask(SIG_BLOCK, &term, NULL), 0);
    skua_pool *pool = open_pool(1);
    run_as_job(pool, fork_and_look, &(bool){false});
    fork_and_look(&(bool){true});
    close_pool(pool);
}
