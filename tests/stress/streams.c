/* streams.c: priorities, timers, follow-ups, callbacks, completions and streams, all at once.
 *
 * In each round a few threads act at random on two pools of random shapes, which are shut down
 * under them. Afterwards everything that was accepted must have ended exactly once. What a job
 * records is in plain memory, so that ThreadSanitizer checks the promised orderings.
 */
#include "support/check.h"
#include "support/poll.h"
#include "support/rng.h"
#include "support/sizes.h"
#include "support/watchdog.h"

#include <poll.h>
#include <pthread.h>
#include <skua.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#define POOLS 2
#define ACTORS 3
#define STEPS 150
#define TICKETS ((size_t)ACTORS * STEPS)
#define LONGEST_DELAY 200000
#define DAY INT64_C(86400000000000)

struct ticket {
    _Atomic(skua_future *) future; /* once it has been accepted */
    size_t pool;
    struct ticket *leader;
    int64_t earliest;
    unsigned series; /* the runs of a periodic timer, the last of which fails */
    int code;
    bool runs_a_stream;
    struct rng rng;

    unsigned runs;
    unsigned releases;
    atomic_uint cancels;
    atomic_int owed; /* callbacks and completions */
};

static struct {
    skua_pool *pools[POOLS];
    skua_completions *queue;
    struct ticket tickets[TICKETS];
} game;

static size_t outcomes_seen[SKUA_JOB_DROPPED + 1];

struct flow {
    skua_stream *stream;
    uint64_t failing;
    uint64_t cancelling;
    uint64_t delivered;
    uint64_t released;
    uint64_t counted;
    atomic_size_t maps;
};

static int map_item(void *arg, void *scratch, void *context)
{
    uint64_t *item = arg;
    struct flow *flow = context;
    ++*(uint64_t *)scratch;
    atomic_fetch_add_explicit(&flow->maps, 1, memory_order_relaxed);
    if (item[0] % 128 == flow->failing % 100)
        skua_sleep(1000); /* so that the rest of its batch is stolen */
    item[1] = ~item[0];
    if (item[0] == flow->cancelling)
        skua_stream_cancel(flow->stream);
    return item[0] == flow->failing;
}

static int deliver_item(void *arg, void *context)
{
    const uint64_t *item = arg;
    struct flow *flow = context;
    CHECK(item[0] == flow->delivered++ && item[1] == ~item[0]);
    CHECK(item[0] < flow->failing && item[0] < flow->cancelling);
    return 0;
}

static void release_item(void *arg, void *context)
{
    uint64_t *item = arg;
    CHECK(item[0] == ((struct flow *)context)->released++);
    item[1] = 0;
}

static void count_scratch(void *scratch, void *context)
{
    ((struct flow *)context)->counted += *(uint64_t *)scratch;
}

static void run_stream(skua_pool *pool, struct rng *rng)
{
    uint64_t length = rng_below(rng, 600);
    struct flow flow = {.failing = rng_below(rng, 2000), .cancelling = rng_below(rng, 2000)};
    skua_stream_config config = SKUA_STREAM_CONFIG_INIT;
    config.map = map_item;
    config.deliver = deliver_item;
    config.release = release_item;
    config.arg = &flow;
    config.item_size = 2 * sizeof(uint64_t);
    config.window = (size_t)1 << rng_below(rng, 8) | rng_below(rng, 2);
    config.max_participants = rng_below(rng, 4);
    config.scratch_size = sizeof(uint64_t);
    config.release_scratch = count_scratch;
    config.timeout_ns = rng_below(rng, 8) ? SKUA_FOREVER : LONGEST_DELAY;
    CHECK(skua_stream_create(&flow.stream, pool, &config) == SKUA_OK);

    uint64_t pushed = 0;
    while (pushed < length && skua_stream_push(flow.stream, (uint64_t[]){pushed, 0}) == SKUA_OK) {
        CHECK(++pushed - flow.released <= config.window);
        if (rng_below(rng, 100) == 0)
            skua_sleep(1000); /* lets a worker have our place */
    }
    if (rng_below(rng, 4)) {
        skua_status status = skua_stream_flush(flow.stream, NULL);
        CHECK(status != SKUA_OK || flow.delivered == length);
        CHECK(status != SKUA_FAILED || flow.delivered == flow.failing);
    }
    skua_stream_destroy(flow.stream);
    CHECK(flow.released == pushed && flow.counted == flow.maps && flow.maps <= pushed);
}

static int run_ticket(void *arg)
{
    struct ticket *ticket = arg;
    CHECK(ticket->releases == 0 && monotonic_ns() >= ticket->earliest);
    CHECK(!ticket->leader || (ticket->leader->runs == 1 && ticket->leader->code == 0));
    if (ticket->runs_a_stream)
        run_stream(NULL, &ticket->rng);
    return ++ticket->runs < ticket->series ? 0 : ticket->code;
}

static void release_ticket(void *ticket)
{
    ((struct ticket *)ticket)->releases++;
}

static void note_settled(skua_future *future, void *arg)
{
    struct ticket *ticket = arg;
    CHECK(skua_future_state(future) >= SKUA_JOB_DONE && ticket->releases == 1);
    atomic_fetch_sub_explicit(&ticket->owed, 1, memory_order_relaxed);
}

static skua_timer choose_timer(struct ticket *ticket, struct rng *rng)
{
    skua_timer timer = {.delay_ns = (int64_t)rng_below(rng, LONGEST_DELAY),
                        .spacing = (skua_spacing)rng_below(rng, 3),
                        .at_shutdown = (skua_at_shutdown)rng_below(rng, 3)};
    if (timer.at_shutdown == SKUA_CANCEL_TIMER && rng_below(rng, 4) == 0)
        timer.delay_ns = DAY;
    if (rng_below(rng, 2)) {
        timer.period_ns = 1 + (int64_t)rng_below(rng, LONGEST_DELAY);
        ticket->series = 1 + (unsigned)rng_below(rng, 4);
        ticket->code = 1;
    }
    ticket->earliest = monotonic_ns() + timer.delay_ns;
    return timer;
}

/* `other` is an accepted ticket, or NULL. */
static void issue(struct ticket *ticket, struct ticket *other, struct rng *rng)
{
    ticket->pool = rng_below(rng, POOLS);
    ticket->code = rng_below(rng, 8) == 0;
    ticket->runs_a_stream = rng_below(rng, 64) == 0;
    ticket->rng = rng_split(rng);
    skua_pool *pool = game.pools[ticket->pool];
    skua_job job = {.fn = run_ticket, .arg = ticket, .release = release_ticket};
    job.priority = (skua_priority)(SKUA_LOW + (int)rng_below(rng, 4));

    skua_future *future;
    skua_status status;
    uint64_t kind = rng_below(rng, 3);
    if (kind == 0 && other) {
        ticket->leader = other;
        status = skua_future_then(other->future, pool, &job, &future);
    } else if (kind == 1) {
        skua_timer timer = choose_timer(ticket, rng);
        status = skua_schedule(pool, &job, &timer, &future);
    } else {
        status = skua_submit_with(pool, &job, &future);
    }
    CHECK(status == SKUA_OK || status == SKUA_SHUTDOWN || (status == SKUA_FULL && kind != 1));
    atomic_store_explicit(&ticket->future, future, memory_order_release);
}

static void meddle(struct ticket *ticket, struct rng *rng)
{
    uint64_t kind = rng_below(rng, 6);
    if (kind < 2) {
        bool won = (kind ? skua_future_cancel : skua_future_remove)(ticket->future);
        atomic_fetch_add_explicit(&ticket->cancels, won, memory_order_relaxed);
        return;
    }
    atomic_fetch_add_explicit(&ticket->owed, 1, memory_order_relaxed);
    CHECK((kind < 4 ? skua_future_on_done(ticket->future, note_settled, ticket)
                    : skua_completions_add(game.queue, ticket->future, ticket)) == SKUA_OK);
}

static void take_back(const skua_job *job, void *arg)
{
    (void)arg;
    job->release(job->arg);
}

static void shut_down(skua_pool *pool, uint64_t manner)
{
    if (manner == 0)
        skua_shutdown_now(pool);
    else if (manner == 1)
        skua_shutdown_drain(pool, take_back, NULL);
    else
        skua_shutdown(pool);
}

struct actor {
    pthread_t thread;
    size_t number;
    struct rng rng;
};

static void *act(void *arg)
{
    struct actor *actor = arg;
    struct rng *rng = &actor->rng;
    for (size_t step = 0; step < STEPS; step++) {
        /* A recent one, of any actor, which is likely to be in the middle of something. */
        size_t own = step * ACTORS + actor->number;
        struct ticket *other = &game.tickets[own - rng_below(rng, own < 12 ? own + 1 : 12)];
        if (!atomic_load_explicit(&other->future, memory_order_acquire))
            other = NULL;
        issue(&game.tickets[own], other, rng);
        if (other)
            meddle(other, rng);

        skua_pool *pool = game.pools[rng_below(rng, POOLS)];
        uint64_t dice = rng_below(rng, 2 * TICKETS);
        if (dice == 0)
            shut_down(pool, rng_below(rng, 4));
        else if (dice < 10)
            run_stream(pool, rng);
        else if (dice < 100)
            skua_sleep((int64_t)rng_below(rng, LONGEST_DELAY));
    }
    return NULL;
}

/* Until it takes a future with no tag. With a descriptor it waits as an event loop does. */
static void *collect(void *fd)
{
    for (;;) {
        skua_future *future;
        void *tag;
        if (fd)
            CHECK(poll(&(struct pollfd){.fd = *(int *)fd, .events = POLLIN}, 1, -1) == 1);
        if (skua_completions_take(game.queue, fd ? 0 : SKUA_FOREVER, &future, &tag) != SKUA_OK)
            continue;
        if (tag)
            note_settled(future, tag);
        skua_future_release(future);
        if (!tag)
            return NULL;
    }
}

static void ignore_failure(const skua_job *job, int code, void *arg)
{
    (void)job;
    (void)code;
    (void)arg;
}

static skua_pool *open_pool(struct rng *rng)
{
    const size_t capacities[] = {0, 1, 4, 64, SKUA_UNBOUNDED};
    skua_config config = SKUA_CONFIG_INIT;
    config.core_threads = rng_below(rng, 4);
    config.max_threads = config.core_threads + 1 - (config.core_threads > 0 && rng_below(rng, 2));
    config.queue_capacity = capacities[rng_below(rng, sizeof capacities / sizeof *capacities)];
    config.policy = (skua_policy)rng_below(rng, SKUA_BLOCK + 1);
    config.grow_first = rng_below(rng, 2);
    config.spin_ns = rng_below(rng, 2) ? 0 : LONGEST_DELAY / 10;
    config.keep_alive_ns = rng_below(rng, 2) ? DAY : LONGEST_DELAY;
    config.hooks.on_failure = ignore_failure;
    skua_pool *pool;
    CHECK(skua_pool_create(&pool, &config) == SKUA_OK);
    return pool;
}

static void audit(const struct ticket *ticket)
{
    if (!ticket->future) {
        CHECK(ticket->runs == 0 && ticket->releases == 0);
        return;
    }
    skua_job_state state = skua_future_state(ticket->future);
    CHECK(state >= SKUA_JOB_DONE && ticket->releases == 1 && ticket->owed == 0);
    CHECK(ticket->cancels <= (state == SKUA_JOB_CANCELLED));
    outcomes_seen[state]++;

    skua_job_state led = ticket->leader ? skua_future_state(ticket->leader->future) : SKUA_JOB_DONE;
    unsigned all_runs = ticket->series > 0 ? ticket->series : 1;
    if (led != SKUA_JOB_DONE)
        CHECK(ticket->runs == 0 && (state == led || state == SKUA_JOB_CANCELLED));
    else if (state == SKUA_JOB_DONE || state == SKUA_JOB_FAILED)
        CHECK(ticket->runs == all_runs && (state == SKUA_JOB_FAILED) == ticket->code);
    else
        CHECK(ticket->runs < all_runs);
    bool deferred = ticket->leader || ticket->earliest > 0;
    CHECK(!deferred || state != SKUA_JOB_DROPPED || led == SKUA_JOB_DROPPED);
}

static void end_pools(struct rng *rng)
{
    for (size_t i = 0; i < POOLS; i++)
        shut_down(game.pools[i], rng_below(rng, 4));
    for (size_t i = 0; i < POOLS; i++) {
        CHECK(skua_await_termination(game.pools[i], SKUA_FOREVER) == SKUA_OK);
        skua_stats stats = skua_pool_stats(game.pools[i]);
        uint64_t accepted = 0;
        for (size_t j = 0; j < TICKETS; j++)
            accepted += game.tickets[j].future && game.tickets[j].pool == i;
        CHECK(accepted ==
              stats.done + stats.failed + stats.cancelled + stats.dropped + stats.handed_back);
        CHECK(skua_pool_destroy(game.pools[i]) == SKUA_OK);
    }
}

static int do_nothing(void *arg)
{
    return arg != NULL;
}

static void play_round(struct rng *rng, skua_future *farewell)
{
    memset(&game, 0, sizeof game);
    for (size_t i = 0; i < POOLS; i++)
        game.pools[i] = open_pool(rng);
    int fd;
    pthread_t collectors[2];
    CHECK(skua_completions_create(&game.queue) == SKUA_OK);
    CHECK(skua_completions_fd(game.queue, &fd) == SKUA_OK);
    for (size_t i = 0; i < 2; i++)
        CHECK(pthread_create(&collectors[i], NULL, collect, i ? &fd : NULL) == 0);

    struct actor actors[ACTORS];
    for (size_t i = 0; i < ACTORS; i++) {
        actors[i] = (struct actor){.number = i, .rng = rng_split(rng)};
        CHECK(pthread_create(&actors[i].thread, NULL, act, &actors[i]) == 0);
    }
    for (size_t i = 0; i < ACTORS; i++)
        CHECK(pthread_join(actors[i].thread, NULL) == 0);
    end_pools(rng);

    for (size_t i = 0; i < 2; i++)
        CHECK(skua_completions_add(game.queue, farewell, NULL) == SKUA_OK);
    for (size_t i = 0; i < 2; i++)
        CHECK(pthread_join(collectors[i], NULL) == 0);
    CHECK(skua_completions_count(game.queue) == 0);
    skua_completions_destroy(game.queue);
    for (size_t i = 0; i < TICKETS; i++)
        audit(&game.tickets[i]);
    for (size_t i = 0; i < TICKETS; i++)
        skua_future_release(game.tickets[i].future);
}

int main(void)
{
    struct rng rng = rng_seeded();
    skua_future *farewell;
    watchdog_arm("the start", 60);
    CHECK(skua_submit(NULL, do_nothing, NULL, &farewell) == SKUA_OK);
    for (size_t round = 0; round < test_size(150, 15000); round++) {
        watchdog_arm("a round", 60);
        play_round(&rng, farewell);
    }
    skua_future_release(farewell);
    for (int state = SKUA_JOB_DONE; state <= SKUA_JOB_DROPPED; state++)
        CHECK(outcomes_seen[state] > 0);
    printf("%zu done, %zu failed, %zu cancelled, %zu dropped\n", outcomes_seen[SKUA_JOB_DONE],
           outcomes_seen[SKUA_JOB_FAILED], outcomes_seen[SKUA_JOB_CANCELLED],
           outcomes_seen[SKUA_JOB_DROPPED]);
    return 0;
}
