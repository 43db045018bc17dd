/* completions.c: completion queues. */
#include "probe.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static skua_completions *queue;

static void open_queue(void)
{
    CHECK(skua_completions_create(&queue) == SKUA_OK);
}

static void close_queue(void)
{
    skua_completions_destroy(queue);
}

TestSuite(completions, .init = open_queue, .fini = close_queue);

static void add(struct probe *probe)
{
    CHECK(skua_completions_add(queue, probe->future, probe) == SKUA_OK);
}

/* The next must be this one. Releases the probe's handle too. */
static void take(struct probe *probe, int64_t timeout_ns, skua_status status)
{
    skua_future *future;
    void *tag;
    CHECK(skua_completions_take(queue, timeout_ns, &future, &tag) == SKUA_OK);
    CHECK(future == probe->future && tag == probe);
    expect(probe, status);
    CHECK(skua_future_get(future, 0, NULL) == status);
    skua_future_release(future);
}

static void check_take(int64_t timeout_ns, skua_status status)
{
    skua_future *future = (skua_future *)&queue;
    void *tag = (void *)&queue;
    CHECK(skua_completions_take(queue, timeout_ns, &future, &tag) == status && !future && !tag);
}

static int descriptor(void)
{
    int fd;
    CHECK(skua_completions_fd(queue, &fd) == SKUA_OK);
    return fd;
}

static bool is_readable(int timeout_ms)
{
    return poll(&(struct pollfd){.fd = descriptor(), .events = POLLIN}, 1, timeout_ms) == 1;
}

Test(completions, come_in_finishing_order_with_failures)
{
    skua_pool *pool = open_pool(2);
    struct gate gate = GATE_INIT;
    struct probe slow = {.gate = &gate};
    struct probe failing = {.code = 4};
    start(pool, &slow);
    add(&slow);
    check_take(0, SKUA_TIMEOUT);
    int64_t before = monotonic_ns();
    check_take(BRIEF, SKUA_TIMEOUT);
    CHECK(monotonic_ns() - before >= BRIEF);

    give(pool, &failing);
    add(&failing);
    CHECK(skua_completions_count(queue) == 2);
    take(&failing, SKUA_FOREVER, SKUA_FAILED);
    gate_open(&gate);
    take(&slow, SKUA_FOREVER, SKUA_OK);
    check_take(0, SKUA_TIMEOUT);
    CHECK(skua_completions_count(queue) == 0);
    close_pool(pool);
}

Test(completions, include_dropped_and_cancelled_jobs_at_once)
{
    struct full full;
    fill(&full, SKUA_DISCARD_OLDEST);
    struct probe later[2] = {0};
    add(&full.waiting);
    give(full.pool, &later[0]);
    take(&full.waiting, 0, SKUA_DROPPED);
    add(&later[0]);
    CHECK(skua_future_cancel(later[0].future));
    take(&later[0], 0, SKUA_CANCELLED);
    give(full.pool, &later[1]);
    add(&later[1]);
    CHECK(skua_shutdown_now(full.pool) == 1);
    take(&later[1], 0, SKUA_CANCELLED);
    gate_open(&full.gate);
    expect(&full.running, SKUA_OK);
    close_pool(full.pool);
}

Test(completions, have_a_descriptor_that_is_readable_until_the_last_is_taken)
{
    skua_pool *pool = open_pool(1);
    struct probe probes[100] = {0};
    for (size_t i = 0; i < LENGTH(probes); i++)
        give(pool, &probes[i]);
    close_pool(pool);
    add(&probes[0]);
    CHECK(is_readable(0) && descriptor() == descriptor());
    CHECK(fcntl(descriptor(), F_GETFD) == FD_CLOEXEC);
    take(&probes[0], 0, SKUA_OK);
    CHECK(!is_readable(0));

    for (size_t i = 1; i < LENGTH(probes); i++)
        add(&probes[i]);
    eventfd_t writes;
    CHECK(eventfd_read(descriptor(), &writes) == 0 && writes == 1);
    CHECK(eventfd_write(descriptor(), writes) == 0);
    for (size_t i = 1; i < LENGTH(probes); i++) {
        CHECK(is_readable(0));
        take(&probes[i], 0, SKUA_OK);
    }
    CHECK(!is_readable(0));
}

Test(completions, wake_an_event_loop)
{
    skua_pool *pool = open_pool(2);
    for (int round = 0; round < 500; round++) {
        struct probe probe = {0};
        CHECK(!is_readable(0));
        give(pool, &probe);
        add(&probe);
        CHECK(is_readable(-1));
        take(&probe, 0, SKUA_OK);
    }
    close_pool(pool);
}

static void *take_one(void *arg)
{
    void *counter;
    CHECK(skua_completions_take(queue, SKUA_FOREVER, NULL, &counter) == SKUA_OK);
    ++*(unsigned *)counter;
    return arg;
}

Test(completions, wake_each_sleeping_taker_for_one)
{
    pthread_t takers[4];
    unsigned *counters = new_counters(LENGTH(takers));
    for (size_t i = 0; i < LENGTH(takers); i++)
        takers[i] = launch(take_one, NULL);
    await_sleepers(LENGTH(takers));
    skua_pool *pool = open_pool(2);
    for (size_t i = 0; i < LENGTH(takers); i++) {
        skua_future *future;
        CHECK(skua_submit(pool, do_nothing, NULL, &future) == SKUA_OK);
        CHECK(skua_completions_add(queue, future, &counters[i]) == SKUA_OK);
        skua_future_release(future);
    }
    for (size_t i = 0; i < LENGTH(takers); i++)
        await(takers[i]);
    check_counters(counters, LENGTH(takers));
    close_pool(pool);
}

static int wait_in_vain(void *arg)
{
    (void)arg;
    check_take(SKUA_FOREVER, SKUA_STOPPED);
    check_take(0, SKUA_TIMEOUT);
    return 0;
}

Test(completions, heed_a_stop_request)
{
    skua_pool *pool = open_pool(1);
    in_stopped_job(pool, wait_in_vain, NULL);
    close_pool(pool);
}

Test(completions, give_up_settled_and_pending_futures_when_destroyed)
{
    skua_pool *pool = open_pool(1);
    struct gate gate = GATE_INIT;
    struct probe probes[] = {{.code = 1}, {.code = 2, .gate = &gate}};
    for (size_t i = 0; i < LENGTH(probes); i++) {
        start(pool, &probes[i]);
        add(&probes[i]);
        skua_future_release(probes[i].future);
    }
    int fd = descriptor();
    skua_completions_destroy(queue);
    queue = NULL;
    CHECK(fcntl(fd, F_GETFD) == -1 && skua_pool_stats(pool).unread_failures == 1);
    gate_open(&gate);
    CHECK(idle_stats(pool).unread_failures == 2);
    close_pool(pool);
}

Test(completions, fail_cleanly_without_memory_or_descriptors)
{
    struct full full;
    fill(&full, SKUA_ABORT);
    skua_completions *other = queue;
    heap_is_exhausted = true;
    CHECK(skua_completions_create(&other) == SKUA_NO_RESOURCES && !other);
    CHECK(skua_completions_add(queue, full.waiting.future, NULL) == SKUA_NO_RESOURCES);
    heap_is_exhausted = false;
    finish(&full, SKUA_OK);
    CHECK(skua_completions_count(queue) == 0);

    struct rlimit limit;
    int fd;
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max}) == 0);
    CHECK(skua_completions_fd(queue, &fd) == SKUA_NO_RESOURCES && errno == EMFILE && fd == -1);
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0 && descriptor() >= 0);
}

Test(completions, refuse_null)
{
    int fd;
    CHECK(skua_completions_create(NULL) == SKUA_INVALID);
    CHECK(skua_completions_add(queue, NULL, NULL) == SKUA_INVALID);
    CHECK(skua_completions_take(NULL, 0, NULL, NULL) == SKUA_INVALID);
    CHECK(skua_completions_fd(queue, NULL) == SKUA_INVALID);
    CHECK(skua_completions_fd(NULL, &fd) == SKUA_INVALID && skua_completions_count(NULL) == 0);
}

Test(completions, are_left_to_the_parent_by_a_forked_child)
{
    skua_pool *pool = open_pool(1);
    struct probe probe = {0};
    give(pool, &probe);
    add(&probe);
    close_pool(pool);
    CHECK(is_readable(0));
    pid_t child = fork();
    if (child == 0) {
        check_take(SKUA_FOREVER, SKUA_SHUTDOWN);
        skua_completions_destroy(queue);
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0 && is_readable(0));
    take(&probe, 0, SKUA_OK);
}
