/* P14: fork and exit, while pools are busy. */
#include "child.h"
#include "tour.h"

#include "support/check.h"
#include "support/gate.h"
#include "support/poll.h"
#include "support/sizes.h"
#include "support/threads.h"

#include <criterion/criterion.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FORKERS = 2,
    EXIT_CODE = 42
};

static skua_pool *busy_pool;
static skua_pool *blocked_pool;
static skua_future *settled;
/* Running, waiting, a timer, a follow-up, a promise's, a when-all and a when-any. */
static skua_future *pending[7];
static skua_promise *promise;
static skua_completions *completions;
static struct gate hold = GATE_INIT;
static atomic_size_t parent_job_runs;
static atomic_bool is_over;

#define PENDING (sizeof pending / sizeof(skua_future *))

static int block(void *unused)
{
    (void)unused;
    gate_wait(&hold);
    return 0;
}

static int count_parent_job(void *unused)
{
    (void)unused;
    parent_job_runs++;
    return 0;
}

static void count_parent_release(void *unused)
{
    count_parent_job(unused);
}

static const skua_job parent_job = {.fn = count_parent_job, .release = count_parent_release};

static void leave_jobs_pending(void)
{
    skua_config config = skua_config_single();
    CHECK(skua_pool_create(&blocked_pool, &config) == SKUA_OK);
    CHECK(skua_submit_with(blocked_pool, &parent_job, &settled) == SKUA_OK);
    CHECK(skua_submit(blocked_pool, block, NULL, &pending[0]) == SKUA_OK);
    gate_await_arrivals(&hold, 1);
    CHECK(skua_submit_with(blocked_pool, &parent_job, &pending[1]) == SKUA_OK);
    skua_timer timer = {.delay_ns = SKUA_FOREVER};
    CHECK(skua_schedule(blocked_pool, &parent_job, &timer, &pending[2]) == SKUA_OK);
    CHECK(skua_future_then(pending[0], blocked_pool, &parent_job, &pending[3]) == SKUA_OK);
    CHECK(skua_promise_create(blocked_pool, &promise, &pending[4]) == SKUA_OK);
    CHECK(skua_when_all(pending, 5, &pending[5]) == SKUA_OK);
    CHECK(skua_when_any(pending, 6, &pending[6]) == SKUA_OK);
    CHECK(skua_completions_create(&completions) == SKUA_OK);
    CHECK(skua_completions_add(completions, pending[1], NULL) == SKUA_OK);
    parent_job_runs = 0;
}

/* --- In a child --- */

static void check_refuses_jobs(skua_pool *inherited)
{
    skua_future *future;
    CHECK(skua_execute(inherited, count_parent_job, NULL) == SKUA_SHUTDOWN);
    CHECK(skua_submit_with(inherited, &parent_job, &future) == SKUA_SHUTDOWN && !future);
    CHECK(skua_schedule(inherited, &parent_job, &(skua_timer){0}, NULL) == SKUA_SHUTDOWN);
    CHECK(skua_future_then(settled, inherited, &parent_job, NULL) == SKUA_SHUTDOWN);
    skua_promise *refused;
    CHECK(skua_promise_create(inherited, &refused, &future) == SKUA_SHUTDOWN && !refused);
    CHECK(skua_pool_resize(inherited, 1, 1) == SKUA_SHUTDOWN);
    CHECK(skua_pool_prestart(inherited, 1) == 0);
    CHECK(skua_try_submit(inherited, &parent_job, NULL) == SKUA_SHUTDOWN);
    CHECK(skua_submit_all(inherited, &parent_job, 1, NULL, NULL) == SKUA_SHUTDOWN);
    skua_job unowned = {.fn = count_parent_job};
    CHECK(skua_invoke_all(inherited, &unowned, 1, SKUA_FOREVER, NULL) == SKUA_SHUTDOWN);
    CHECK(skua_invoke_any(inherited, &unowned, 1, SKUA_FOREVER, NULL, NULL) == SKUA_SHUTDOWN);
    CHECK(!skua_remove(inherited, count_parent_job, NULL));
    skua_purge(inherited);
    CHECK(skua_pool_set_keep_alive(inherited, 1, false) == SKUA_SHUTDOWN);
    CHECK(skua_pool_set_policy(inherited, SKUA_BLOCK) == SKUA_SHUTDOWN);
    CHECK(skua_pool_get_state(inherited) == SKUA_POOL_TERMINATED);
    CHECK(skua_pool_stats(inherited).threads == 0 && skua_pool_workers(inherited, NULL, 0) == 0);
    CHECK(skua_write_table(inherited, stderr) == SKUA_SHUTDOWN);
    CHECK(skua_write_prometheus(&inherited, 1, stderr) == SKUA_SHUTDOWN);
    CHECK(skua_await_idle(inherited, SKUA_FOREVER) == SKUA_OK);
    skua_shutdown(inherited);
    CHECK(skua_shutdown_drain(inherited, NULL, NULL) == 0);
    CHECK(skua_shutdown_now(inherited) == 0);
    CHECK(skua_await_termination(inherited, SKUA_FOREVER) == SKUA_OK);
}

static void never_called(skua_future *future, void *unused)
{
    (void)future;
    count_parent_job(unused);
}

static void check_inherited_futures(void)
{
    size_t index;
    int fd;
    CHECK(skua_completions_add(completions, settled, NULL) == SKUA_SHUTDOWN);
    CHECK(skua_completions_fd(completions, &fd) == SKUA_SHUTDOWN);
    CHECK(skua_completions_count(completions) == 0);
    CHECK(skua_future_get(settled, SKUA_FOREVER, NULL) == SKUA_OK);
    CHECK(skua_wait_any(pending, PENDING, SKUA_FOREVER, &index) == SKUA_OK);
    CHECK(skua_wait_all(pending, PENDING, SKUA_FOREVER) == SKUA_OK);
    CHECK(skua_completions_take(completions, SKUA_FOREVER, NULL, NULL) == SKUA_SHUTDOWN);
    skua_completions_destroy(completions);
    CHECK(!skua_promise_settle(promise, 0, NULL, NULL));
    skua_promise_release(promise);
    skua_future *composed;
    CHECK(skua_when_all(&settled, 1, &composed) == SKUA_OK);
    CHECK(skua_future_get(composed, SKUA_FOREVER, NULL) == SKUA_OK);
    skua_future_release(composed);
    for (size_t i = 0; i < PENDING; i++) {
        CHECK(skua_when_any(&pending[i], 1, &composed) == SKUA_SHUTDOWN && !composed);
        CHECK(skua_future_get(pending[i], SKUA_FOREVER, NULL) == SKUA_SHUTDOWN);
        CHECK(skua_future_state(pending[i]) == SKUA_JOB_DROPPED);
        CHECK(skua_future_on_done(pending[i], never_called, NULL) == SKUA_SHUTDOWN);
        CHECK(!skua_future_remove(pending[i]) && !skua_future_cancel(pending[i]));
        skua_future_release(pending[i]);
    }
}

static void use_everything(void)
{
    check_refuses_jobs(busy_pool);
    check_refuses_jobs(blocked_pool);
    check_inherited_futures();
    tour_tasks(busy_pool);
    tour_tasks(NULL);
    tour_jobs(NULL);
    tour_new_pool();
    tour_observed_pool();
    CHECK(skua_pool_destroy(busy_pool) == SKUA_OK);
    CHECK(skua_pool_destroy(blocked_pool) == SKUA_OK);
    CHECK(parent_job_runs == 0);
}

static void use_everything_and_fork_again(void)
{
    use_everything();
    child_must_pass(tour_new_pool);
}

static void use_skua_anew(void)
{
    CHECK(!skua_stop_requested());
    tour_tasks(NULL);
    tour_jobs(NULL);
    tour_tasks(busy_pool);
    CHECK(skua_pool_destroy(busy_pool) == SKUA_OK);
}

/* --- In the parent --- */

static void *load_pools(void *unused)
{
    while (!is_over) {
        tour_tasks(busy_pool);
        tour_jobs(busy_pool);
        tour_tasks(NULL);
        tour_new_pool();
    }
    return unused;
}

static void *fork_repeatedly(void *unused)
{
    for (size_t round = test_size(15, 2000); round > 0; round--) {
        tour_tasks(busy_pool); /* so that the child inherits a thread that has been a visitor */
        child_must_pass(use_everything_and_fork_again);
    }
    return unused;
}

static int fork_from_a_job(void *unused)
{
    (void)unused;
    for (size_t round = test_size(15, 2000); round > 0; round--)
        child_must_pass(use_skua_anew);
    return 0;
}

Test(fork, under_load_from_several_threads)
{
    skua_config config = skua_config_fixed(3);
    CHECK(skua_pool_create(&busy_pool, &config) == SKUA_OK);
    leave_jobs_pending();

    pthread_t loader;
    pthread_t forkers[FORKERS];
    skua_future *forking_job;
    CHECK(pthread_create(&loader, NULL, load_pools, NULL) == 0);
    CHECK(skua_submit(busy_pool, fork_from_a_job, NULL, &forking_job) == SKUA_OK);
    for (size_t i = 0; i < FORKERS; i++)
        CHECK(pthread_create(&forkers[i], NULL, fork_repeatedly, NULL) == 0);
    for (size_t i = 0; i < FORKERS; i++)
        CHECK(pthread_join(forkers[i], NULL) == 0);
    CHECK(skua_future_get(forking_job, SKUA_FOREVER, NULL) == SKUA_OK);
    is_over = true;
    CHECK(pthread_join(loader, NULL) == 0);

    /* The children have disturbed nothing. */
    gate_open(&hold);
    CHECK(skua_future_cancel(pending[2]));
    CHECK(skua_completions_take(completions, SKUA_FOREVER, NULL, NULL) == SKUA_OK);
    CHECK(skua_pool_destroy(blocked_pool) == SKUA_OK);
    CHECK(skua_pool_destroy(busy_pool) == SKUA_OK);
    cr_assert_eq(parent_job_runs, 5); /* two runs and three releases */
    skua_future_release(forking_job);
}

static void follow_a_pending_future(void)
{
    skua_completions *queue;
    CHECK(skua_completions_create(&queue) == SKUA_OK);
    CHECK(skua_completions_add(queue, pending[1], NULL) == SKUA_SHUTDOWN);
    skua_pool *pool;
    CHECK(skua_pool_create(&pool, NULL) == SKUA_OK);
    CHECK(skua_future_then(pending[1], pool, &parent_job, NULL) == SKUA_SHUTDOWN);
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
}

/* It will never settle here, so whatever was accepted behind it would wait for ever. */
Test(fork, nothing_is_accepted_behind_an_inherited_future)
{
    leave_jobs_pending();
    child_must_pass(follow_a_pending_future);
}

static skua_group *open_group;
static skua_stream *open_stream;

static int map_when_allowed(void *item, void *scratch, void *unused)
{
    (void)item;
    (void)scratch;
    return block(unused);
}

static int count_delivery(void *item, void *unused)
{
    (void)item;
    return count_parent_job(unused);
}

static void leave_them_to_the_parent(void)
{
    skua_group_spawn(open_group, block, NULL, 0);
    skua_group_spawn_ordered(open_group, block, NULL, 0, NULL, 0);
    CHECK(parent_job_runs == 2); /* their releases */
    CHECK(skua_group_wait(open_group, NULL) == SKUA_SHUTDOWN);
    skua_group_cancel(open_group);
    skua_group_destroy(open_group);
    CHECK(skua_stream_push(open_stream, NULL) == SKUA_SHUTDOWN);
    CHECK(skua_stream_flush(open_stream, NULL) == SKUA_SHUTDOWN);
    skua_stream_cancel(open_stream);
    skua_stream_destroy(open_stream);
    CHECK(parent_job_runs == 2);
    use_skua_anew();
}

Test(fork, open_groups_and_streams_stay_the_parent_s)
{
    skua_config config = skua_config_fixed(3);
    CHECK(skua_pool_create(&busy_pool, &config) == SKUA_OK);
    skua_stream_config stream = SKUA_STREAM_CONFIG_INIT;
    stream.map = map_when_allowed;
    stream.deliver = count_delivery;
    CHECK(skua_stream_create(&open_stream, busy_pool, &stream) == SKUA_OK);
    CHECK(skua_stream_push(open_stream, NULL) == SKUA_OK);
    CHECK(skua_group_create(&open_group, busy_pool, count_parent_release) == SKUA_OK);
    skua_group_spawn(open_group, block, NULL, 0);
    gate_await_arrivals(&hold, 2);

    child_must_pass(leave_them_to_the_parent);
    gate_open(&hold);
    skua_group_destroy(open_group);
    skua_stream_destroy(open_stream);
    cr_assert_eq(parent_job_runs, 2);
}

static void spawned(void *unused)
{
    (void)unused;
}

static skua_graph *graphs[2]; /* the first is idle at the fork, and the second running */

static void use_the_idle_graph(void)
{
    CHECK(skua_graph_run(graphs[1], NULL, NULL) == SKUA_SHUTDOWN);
    skua_graph_destroy(graphs[1]);
    CHECK(skua_graph_run(graphs[0], NULL, NULL) == SKUA_OK && parent_job_runs == 2);
    skua_graph_destroy(graphs[0]);
}

static int fork_from_a_node(void *unused)
{
    (void)unused;
    child_must_pass(use_the_idle_graph);
    return 0;
}

Test(fork, a_graph_runs_in_the_child_unless_it_was_running)
{
    for (size_t i = 0; i < 2; i++) {
        CHECK(skua_graph_create(&graphs[i]) == SKUA_OK);
        skua_graph_add(graphs[i], NULL, i == 0 ? count_parent_job : fork_from_a_node, NULL);
        CHECK(skua_graph_run(graphs[i], NULL, NULL) == SKUA_OK);
    }
}

static int fork_from_a_cancelled_group(void *group)
{
    skua_task task;
    skua_spawn(&task, spawned, NULL);
    skua_group_cancel(group);
    child_must_pass(use_skua_anew);
    skua_sync(&task);
    return 0;
}

Test(fork, a_child_starts_outside_whatever_its_thread_was_running)
{
    CHECK(skua_pool_create(&busy_pool, NULL) == SKUA_OK);
    skua_group *group;
    CHECK(skua_group_create(&group, busy_pool, NULL) == SKUA_OK);
    skua_group_spawn(group, fork_from_a_cancelled_group, group, 0);
    CHECK(skua_group_wait(group, NULL) == SKUA_CANCELLED);
    skua_group_destroy(group);

    skua_task task;
    skua_spawn(&task, spawned, NULL);
    child_must_pass(use_skua_anew);
    skua_sync(&task);
}

static atomic_size_t callbacks;

static void count_callback(skua_future *future, void *unused)
{
    (void)future;
    (void)unused;
    callbacks++;
}

static void call_back_only_the_child_s(void)
{
    parent_job_runs = 0;
    CHECK(skua_future_on_done(settled, count_callback, NULL) == SKUA_OK);
    CHECK(callbacks == 1 && parent_job_runs == 0);
}

static void fork_and_nest(skua_future *future, void *depth)
{
    if (++*(size_t *)depth < 20)
        CHECK(skua_future_on_done(future, fork_and_nest, depth) == SKUA_OK);
    CHECK(skua_future_on_done(future, never_called, NULL) == SKUA_OK);
    child_must_pass(call_back_only_the_child_s);
}

/* Callbacks that nest deeply are put off, and the forking thread holds them. */
Test(fork, a_child_neither_calls_nor_queues_behind_its_parent_s_callbacks)
{
    size_t depth = 0;
    CHECK(skua_submit(NULL, count_parent_job, NULL, &settled) == SKUA_OK);
    CHECK(skua_await_idle(NULL, SKUA_FOREVER) == SKUA_OK);
    CHECK(skua_future_on_done(settled, fork_and_nest, &depth) == SKUA_OK);
    cr_assert_eq(depth, 20);
}

/* --- What the parent configured --- */

static unsigned chosen_cpu;
static atomic_size_t worker_starts;
static atomic_size_t terminations;

static int count_start(void *starts)
{
    cpu_set_t cpus;
    CHECK(sched_getaffinity(0, sizeof cpus, &cpus) == 0);
    CHECK(CPU_COUNT(&cpus) == 1 && CPU_ISSET(chosen_cpu, &cpus));
    ++*(atomic_size_t *)starts;
    return 0;
}

static void count_termination(void *unused)
{
    (void)unused;
    terminations++;
}

/* Make busy_pool or the default pool, from a config that does not outlive the call. */
static void configure(bool as_default)
{
    char name[] = "chosen";
    unsigned cpus[] = {chosen_cpu = (unsigned)sched_getcpu()};
    skua_config config = skua_config_fixed(3);
    config.name = name;
    config.cpus = cpus;
    config.cpu_count = 1;
    config.hooks = (skua_hooks){
        .worker_start = count_start, .terminated = count_termination, .arg = &worker_starts};
    CHECK((as_default ? skua_default_pool_configure(&config)
                      : skua_pool_create(&busy_pool, &config)) == SKUA_OK);
    explicit_bzero(name, sizeof name);
    memset(cpus, 0xff, sizeof cpus);
    CHECK(skua_pool_resize(busy_pool, 5, 5) == SKUA_OK);
}

static void find_the_default_pool_as_configured(void)
{
    worker_starts = 0;
    CHECK(skua_pool_prestart(NULL, SIZE_MAX) == 5);
    POLL_UNTIL(worker_starts == 5 && thread_count_named("chosen-") == 5);
}

static void find_it_so_for_two_generations(void)
{
    find_the_default_pool_as_configured();
    CHECK(skua_default_pool_configure(NULL) == SKUA_INVALID);
    child_must_pass(find_the_default_pool_as_configured);
}

static void configure_another_default_pool(void)
{
    skua_config config = skua_config_fixed(7);
    CHECK(skua_default_pool_configure(&config) == SKUA_OK);
    CHECK(skua_pool_prestart(NULL, SIZE_MAX) == 7);
}

Test(fork, a_child_keeps_the_default_pool_s_settings_or_chooses_its_own)
{
    configure(true);
    child_must_pass(find_it_so_for_two_generations);
    child_must_pass(configure_another_default_pool);
}

static int meet_while_blocking(void *gate)
{
    gate_meet(gate, 2);
    return 0;
}

static int get_a_meeting(void *future)
{
    return (int)skua_future_get(future, SKUA_FOREVER, NULL);
}

/* The only worker waits for a job of another pool, which needs the job that is queued behind. */
static void need_a_spare(void)
{
    struct gate gate = GATE_INIT;
    skua_future *outside;
    skua_future *waiter;
    CHECK(skua_pool_create(&blocked_pool, NULL) == SKUA_OK);
    CHECK(skua_submit(blocked_pool, meet_while_blocking, &gate, &outside) == SKUA_OK);
    gate_await_arrivals(&gate, 1);
    CHECK(skua_submit(NULL, get_a_meeting, outside, &waiter) == SKUA_OK);
    CHECK(skua_execute(NULL, meet_while_blocking, &gate) == SKUA_OK);
    CHECK(skua_future_get(waiter, SKUA_FOREVER, NULL) == SKUA_OK);
    CHECK(skua_pool_destroy(blocked_pool) == SKUA_OK);
    CHECK(skua_await_idle(NULL, SKUA_FOREVER) == SKUA_OK);
    skua_future_release(outside);
    skua_future_release(waiter);
}

Test(fork, a_child_has_spares_if_its_parent_s_resize_has_kept_them)
{
    skua_config config = SKUA_CONFIG_INIT;
    chosen_cpu = (unsigned)sched_getcpu();
    config.cpus = &chosen_cpu;
    config.cpu_count = 1;
    CHECK(skua_default_pool_configure(&config) == SKUA_OK);
    CHECK(skua_pool_resize(NULL, 1, SKUA_AUTO) == SKUA_OK);
    need_a_spare();
    child_must_pass(need_a_spare);
}

static void meet(size_t begin, size_t end, void *gate)
{
    for (; begin < end; begin++)
        gate_meet(gate, 2);
}

static void loop_on_the_inherited_pool(void)
{
    struct gate gate = GATE_INIT;
    worker_starts = 0;
    CHECK(skua_loop_participants(busy_pool, NULL) == 5);
    skua_for(busy_pool, 0, 2, meet, &gate);
    CHECK(worker_starts > 0 && thread_count_named("chosen-") > 0);
    CHECK(skua_execute(busy_pool, count_parent_job, NULL) == SKUA_SHUTDOWN);
}

static void loop_for_two_generations_and_destroy(void)
{
    loop_on_the_inherited_pool();
    child_must_pass(loop_on_the_inherited_pool);
    CHECK(skua_pool_destroy(busy_pool) == SKUA_OK && terminations == 0);
    POLL_UNTIL(thread_count_named("chosen-") == 0);
}

static void loop_and_await_termination(void)
{
    loop_on_the_inherited_pool();
    CHECK(skua_await_termination(busy_pool, SKUA_FOREVER) == SKUA_OK);
    POLL_UNTIL(thread_count_named("chosen-") == 0);
}

static void work_alone(void)
{
    tour_tasks(busy_pool);
    CHECK(worker_starts == 0);
}

Test(fork, loops_on_an_inherited_pool_follow_its_settings)
{
    configure(false);
    child_must_pass(loop_for_two_generations_and_destroy);
    child_must_pass(loop_and_await_termination);
    skua_shutdown(busy_pool);
    child_must_pass(work_alone);
}

/* --- Exit --- */

static void leave(void)
{
    exit(EXIT_CODE); /* NOLINT(concurrency-mt-unsafe): that is what is tested */
}

static int leave_from_a_job(void *unused)
{
    (void)unused;
    leave();
    return 0;
}

static void start_everything(void)
{
    leave_jobs_pending();
    CHECK(skua_execute(NULL, block, NULL) == SKUA_OK);
    CHECK(skua_pool_create(&busy_pool, NULL) == SKUA_OK);
    pthread_t loader;
    CHECK(pthread_create(&loader, NULL, load_pools, NULL) == 0);
    tour_tasks(NULL);
}

static void exit_from_outside(void)
{
    start_everything();
    leave();
}

static void exit_from_a_job(void)
{
    start_everything();
    CHECK(skua_execute(busy_pool, leave_from_a_job, NULL) == SKUA_OK);
    gate_wait(&hold);
}

static void exit_and_work_in_a_handler(void)
{
    CHECK(atexit(tour_new_pool) == 0);
    exit_from_outside();
}

Test(exit, waits_for_no_pool)
{
    void (*const ways[])(void) = {exit_from_outside, exit_from_a_job, exit_and_work_in_a_handler};
    for (size_t round = test_size(12, 1500); round > 0; round--) {
        struct ending ending = child_run(ways[round % 3]);
        cr_assert(WIFEXITED(ending.status) && WEXITSTATUS(ending.status) == EXIT_CODE,
                  "status %#x: %s", (unsigned)ending.status, ending.errors);
    }
}
