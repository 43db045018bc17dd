/* P13: a pool's CPUs, and a default size that follows them. The linker's --wrap supplies a machine
 * of eight CPUs, its quota, and the clock that says when to count them again. */
#include "rig.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    MACHINE_CPUS = 8,
    ALL = 0xff
};

static pthread_mutex_t machine = PTHREAD_MUTEX_INITIALIZER;
static unsigned usual_mask = ALL; /* of every thread that has not been given its own */
static struct {
    pid_t thread;
    unsigned mask;
} own_masks[256];
static size_t own_count;

static atomic_uint quota = UINT_MAX;
static atomic_size_t quota_reads;
static atomic_size_t changes;
static atomic_long seconds;

static unsigned mask_of(pid_t thread)
{
    thread = thread ? thread : gettid();
    pthread_mutex_lock(&machine);
    unsigned mask = usual_mask;
    for (size_t i = 0; i < own_count; i++)
        mask = own_masks[i].thread == thread ? own_masks[i].mask : mask;
    pthread_mutex_unlock(&machine);
    return mask;
}

static void confine(pid_t thread, unsigned mask)
{
    pthread_mutex_lock(&machine);
    CHECK(own_count < LENGTH(own_masks));
    own_masks[own_count].thread = thread ? thread : gettid();
    own_masks[own_count++].mask = mask;
    pthread_mutex_unlock(&machine);
}

/* As by taskset -a -p, a while ago. */
static void give_process(unsigned mask)
{
    pthread_mutex_lock(&machine);
    usual_mask = mask;
    own_count = 0;
    pthread_mutex_unlock(&machine);
    seconds += 2;
}

__typeof__(sched_getaffinity) __wrap_sched_getaffinity;
__typeof__(sched_setaffinity) __wrap_sched_setaffinity;
__typeof__(clock_gettime) __wrap_clock_gettime;
__typeof__(clock_gettime) __real_clock_gettime;
unsigned __wrap_cgroup_cpu_limit(const char *root);

int __wrap_sched_getaffinity(pid_t thread, size_t size, cpu_set_t *set)
{
    memset(set, 0, size);
    *(unsigned char *)set = (unsigned char)mask_of(thread);
    return 0;
}

int __wrap_sched_setaffinity(pid_t thread, size_t size, const cpu_set_t *set)
{
    (void)size;
    changes++;
    unsigned mask = *(const unsigned char *)set;
    if (mask == 0) {
        errno = EINVAL;
        return -1;
    }
    confine(thread, mask);
    return 0;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    if (clock != CLOCK_MONOTONIC_COARSE)
        return __real_clock_gettime(clock, now);
    *now = (struct timespec){.tv_sec = seconds};
    return 0;
}

unsigned __wrap_cgroup_cpu_limit(const char *root)
{
    (void)root;
    quota_reads++;
    return quota;
}

static void forget_environment(void)
{
    static const char *const names[] = {"SKUA_THREADS", "OMP_PROC_BIND", "OMP_PLACES",
                                        "GOMP_CPU_AFFINITY", "KMP_AFFINITY"};
    for (size_t i = 0; i < LENGTH(names); i++)
        CHECK(unsetenv(names[i]) == 0); /* NOLINT(concurrency-mt-unsafe): no worker yet */
}

TestSuite(cpus, .init = forget_environment);
TestSuite(pinned, .init = forget_environment);
TestSuite(default_size, .init = forget_environment);

static void read_mask(void *mask)
{
    *(unsigned *)mask = mask_of(0);
}

static unsigned mask_in_job(skua_pool *pool)
{
    unsigned mask = 0;
    run_as_job(pool, read_mask, &mask);
    return mask;
}

Test(cpus, are_left_alone_if_nothing_differs)
{
    skua_pool *pool = open_pool(3);
    skua_run(pool, meet_children, &(size_t){3});
    skua_job job = {.fn = count_job, .arg = &(unsigned){0}};
    cr_assert_eq(skua_schedule(pool, &job, &(skua_timer){0}, NULL), SKUA_OK);
    close_pool(pool);
    cr_assert_eq(changes, 0);
}

static void *use_from_one_cpu(void *unused)
{
    confine(0, 0x4);
    skua_pool *own = open_pool_with((skua_config)SKUA_CONFIG_INIT);
    CHECK(skua_loop_participants(own, NULL) == MACHINE_CPUS && mask_in_job(own) == ALL);
    CHECK(skua_loop_participants(NULL, NULL) == MACHINE_CPUS && mask_in_job(NULL) == ALL);
    close_pool(own);
    return unused;
}

Test(cpus, are_those_of_the_process_and_not_of_the_creator)
{
    await(launch(use_from_one_cpu, NULL));
}

Test(cpus, of_a_new_worker_are_those_that_the_process_has_now)
{
    skua_pool *pool = open_pool(2);
    give_process(0x2);
    cr_assert_eq(mask_in_job(pool), 0x2);
    give_process(0x30);
    cr_assert_eq(mask_in_job(pool), 0x30);
    close_pool(pool);
    cr_assert_eq(changes, 0);
}

Test(cpus, stay_when_the_main_thread_pins_only_itself)
{
    skua_pool *pool = open_pool_with((skua_config)SKUA_CONFIG_INIT);
    cr_assert_eq(skua_pool_prestart(pool, 1), 1);
    confine(0, 0x1);
    seconds += 2;
    cr_assert_eq(skua_loop_participants(pool, NULL), MACHINE_CPUS);
    cr_assert_eq(mask_in_job(pool), ALL);
    close_pool(pool);
}

Test(cpus, may_be_listed_beyond_the_masks_but_not_beyond_the_machine)
{
    give_process(0x1);
    unsigned list[] = {1, 2, 2};
    skua_config config = SKUA_CONFIG_INIT;
    config.cpus = list;
    config.cpu_count = LENGTH(list);
    skua_pool *pool = open_pool_with(config);
    cr_assert_eq(skua_loop_participants(pool, NULL), 2);
    cr_assert_eq(mask_in_job(pool), 0x6);
    cr_assert_eq(mask_of(0), 0x1);
    close_pool(pool);

    list[0] = MACHINE_CPUS;
    cr_assert(skua_config_error(&config));
    list[0] = UINT_MAX;
    cr_assert(skua_config_error(&config));
}

/* --- Pinned workers --- */

struct held {
    struct gate gate;
    pid_t thread;
};

static int hold(void *arg)
{
    struct held *held = arg;
    held->thread = gettid();
    gate_wait(&held->gate);
    return 0;
}

static void start_holding(skua_pool *pool, struct held *held)
{
    *held = (struct held){.gate = GATE_INIT};
    give_job(pool, hold, held);
    gate_await_arrivals(&held->gate, 1);
}

static void retire(struct held *held)
{
    gate_open(&held->gate);
    POLL_UNTIL(tgkill(getpid(), held->thread, 0) != 0);
}

static skua_pool *open_pinned(void)
{
    skua_config config = skua_config_cached(MACHINE_CPUS);
    config.keep_alive_ns = 0;
    config.pin_workers = true;
    return open_pool_with(config);
}

Test(pinned, a_new_worker_takes_the_cpu_that_was_left)
{
    give_process(0x5);
    skua_pool *pool = open_pinned();
    struct held workers[3];
    start_holding(pool, &workers[0]);
    start_holding(pool, &workers[1]);
    retire(&workers[1]);
    start_holding(pool, &workers[2]);
    cr_assert(mask_of(workers[0].thread) == 0x1 && mask_of(workers[2].thread) == 0x4);
    retire(&workers[0]);
    cr_assert_eq(mask_of(workers[2].thread), 0x4, "it was moved for nothing");
    retire(&workers[2]);
    close_pool(pool);
}

Test(pinned, workers_that_share_a_cpu_spread_out_when_another_is_left)
{
    give_process(0x5);
    skua_pool *pool = open_pinned();
    struct held workers[3];
    for (size_t i = 0; i < LENGTH(workers); i++)
        start_holding(pool, &workers[i]);
    retire(&workers[1]);
    cr_assert_eq(mask_of(workers[0].thread) ^ mask_of(workers[2].thread), 0x5);

    give_process(0x70);
    start_holding(pool, &workers[1]);
    unsigned masks = 0;
    for (size_t i = 0; i < LENGTH(workers); i++)
        masks += mask_of(workers[i].thread);
    cr_assert_eq(masks, 0x70, "they did not follow the process");
    for (size_t i = 0; i < LENGTH(workers); i++)
        retire(&workers[i]);
    close_pool(pool);
}

/* --- The default size --- */

static size_t core_size(skua_pool *pool)
{
    return skua_pool_stats(pool).core_threads;
}

static size_t core_size_after_a_job(skua_pool *pool)
{
    mask_in_job(pool);
    return core_size(pool);
}

Test(default_size, follows_the_cpus_and_the_quota_when_jobs_run)
{
    give_process(0x3);
    skua_pool *pool = open_pool_with(skua_config_cpu());
    give_process(0x1f);
    POLL_UNTIL(core_size_after_a_job(pool) == 5);
    skua_run(pool, meet_children, &(size_t){5});

    quota = 3;
    seconds += 2;
    POLL_UNTIL(core_size_after_a_job(pool) == 3);
    POLL_UNTIL(skua_pool_stats(pool).threads <= 3);
    skua_stats stats = skua_pool_stats(pool);
    cr_assert(stats.max_threads == 3 && stats.cpus == 3);
    close_pool(pool);
}

static int resubmit_until_wider(void *gate)
{
    if (core_size(NULL) == 1)
        give_job(NULL, resubmit_until_wider, gate);
    else
        gate_open(gate);
    return 0;
}

Test(default_size, follows_on_a_worker_that_is_never_idle)
{
    give_process(0x1);
    struct gate wider = GATE_INIT;
    give_job(NULL, resubmit_until_wider, &wider);
    give_process(0x3);
    gate_wait(&wider);
    cr_assert_eq(skua_await_idle(NULL, SKUA_FOREVER), SKUA_OK);
}

Test(default_size, follows_in_a_pool_that_has_only_run_loops_alone)
{
    give_process(0x1);
    check_loop(NULL, 100);
    give_process(0x7);
    check_loop(NULL, 100);
    cr_assert_eq(core_size(NULL), 3);
}

Test(default_size, reads_no_file_until_that_is_due)
{
    give_process(0x1);
    check_loop(NULL, 100);
    size_t reads = quota_reads;
    for (int round = 0; round < 100; round++) {
        check_loop(NULL, 100);
        mask_in_job(NULL);
        cr_assert_eq(skua_loop_participants(NULL, NULL), 1);
    }
    cr_assert_eq(quota_reads, reads);
}

static size_t width_after_widening(skua_config config, bool resizes)
{
    give_process(0x3);
    skua_pool *pool = open_pool_with(config);
    CHECK(!resizes || skua_pool_resize(pool, 2, 2) == SKUA_OK);
    give_process(ALL);
    size_t width = skua_loop_participants(pool, NULL);
    close_pool(pool);
    return width;
}

Test(default_size, yields_to_whatever_the_program_has_stated)
{
    skua_config config = SKUA_CONFIG_INIT;
    cr_assert_eq(width_after_widening(config, false), MACHINE_CPUS);
    cr_assert_eq(width_after_widening(config, true), 2);
    cr_assert_eq(width_after_widening(fixed_size(2), false), 2);
    config.max_threads = 5;
    cr_assert_eq(width_after_widening(config, false), 5);
    set_skua_threads("3");
    cr_assert_eq(width_after_widening((skua_config)SKUA_CONFIG_INIT, false), 3);
}

static int check_index(size_t begin, size_t end, size_t participant, void *limit)
{
    CHECK(participant < *(size_t *)limit);
    usleep((useconds_t)(100 * (end - begin))); /* so that helpers come, also on a busy machine */
    return 0;
}

static int check_tile_index(skua_tile tile, size_t participant, void *limit)
{
    (void)tile;
    return check_index(0, 1, participant, limit);
}

static int meet_in_body(size_t begin, size_t end, size_t participant, void *gate)
{
    CHECK(end - begin == 1 && participant < 4);
    gate_meet(gate, 4);
    return 0;
}

Test(default_size, never_outgrows_scratch_space_until_the_pool_is_resized)
{
    give_process(0x3);
    size_t scratch = skua_loop_participants(NULL, NULL);
    give_process(ALL);
    cr_assert_eq(skua_loop_participants(NULL, NULL), MACHINE_CPUS);
    skua_loop_options generous = SKUA_LOOP_OPTIONS_INIT;
    generous.max_participants = MACHINE_CPUS;
    skua_for_with(NULL, 0, 200, check_index, &scratch, NULL);
    skua_for_with(NULL, 0, 200, check_index, &scratch, &generous);
    skua_for_tiles(NULL, (skua_tile){0, 20, 0, 10}, 1, 1, check_tile_index, &scratch, NULL);

    cr_assert_eq(skua_pool_resize(NULL, 4, 4), SKUA_OK);
    skua_for_with(NULL, 0, 4, meet_in_body, &(struct gate)GATE_INIT, NULL);
}

static void ask_after_narrowing(void *answer)
{
    give_process(0x1);
    *(size_t *)answer = skua_loop_participants(NULL, NULL);
}

Test(default_size, is_not_reported_smaller_to_work_that_is_under_way)
{
    size_t answer = 0;
    skua_run(NULL, ask_after_narrowing, &answer);
    cr_assert_eq(answer, MACHINE_CPUS);
    cr_assert_eq(skua_loop_participants(NULL, NULL), 1);
}
