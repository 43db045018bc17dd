/* libuv.c: the thread pool of libuv.
 *
 * Only a loop's own thread may queue work, but all loops share one pool. So each producer has a
 * loop, which spares its jobs a detour through another thread.
 */
#include "harness/contestant.h"
#include "harness/support.h"

#include <stdlib.h>
#include <uv.h>

enum {
    MOST_WORKERS = 1024 /* libuv would silently cut a larger pool down to this */
};

struct request {
    uv_work_t work;
    job_fn *job;
    void *arg;
};

struct producer {
    uv_loop_t loop;
    struct request requests[QUEUE_CAPACITY];
    struct request *spare[QUEUE_CAPACITY];
    size_t spare_count;
};

static pthread_key_t producer_key;

static void require(const char *call, int code)
{
    if (code < 0)
        fail("%s: %s", call, uv_strerror(code));
}

static void run_job(uv_work_t *work)
{
    const struct request *request = work->data;
    request->job(request->arg);
}

static void reuse_request(uv_work_t *work, int status)
{
    require("a job", status);
    struct producer *producer = work->loop->data;
    producer->spare[producer->spare_count++] = work->data;
}

static void retire_producer(void *arg)
{
    struct producer *producer = arg;
    uv_run(&producer->loop, UV_RUN_DEFAULT);
    require("uv_loop_close", uv_loop_close(&producer->loop));
    free(producer);
}

static struct producer *this_producer(void)
{
    struct producer *producer = pthread_getspecific(producer_key);
    if (producer)
        return producer;
    producer = allocate(1, sizeof *producer);
    require("uv_loop_init", uv_loop_init(&producer->loop));
    producer->loop.data = producer;
    for (size_t i = 0; i < QUEUE_CAPACITY; i++)
        producer->spare[producer->spare_count++] = &producer->requests[i];
    require("pthread_setspecific", -pthread_setspecific(producer_key, producer));
    return producer;
}

static void start(const struct trial *trial)
{
    if (trial->threads > MOST_WORKERS)
        fail("libuv's pool has at most %d threads", MOST_WORKERS);
    char *size = format_text("%u", trial->threads);
    require("uv_os_setenv", uv_os_setenv("UV_THREADPOOL_SIZE", size));
    free(size);
    require("pthread_key_create", -pthread_key_create(&producer_key, retire_producer));
}

static void execute(job_fn *job, void *arg)
{
    struct producer *producer = this_producer();
    while (producer->spare_count == 0)
        uv_run(&producer->loop, UV_RUN_ONCE);
    struct request *request = producer->spare[--producer->spare_count];
    request->work.data = request;
    request->job = job;
    request->arg = arg;
    require("uv_queue_work",
            uv_queue_work(&producer->loop, &request->work, run_job, reuse_request));
}

struct contestant this_contestant(void)
{
    return (struct contestant){.start = start, .execute = execute};
}
