/* futures.c: random programs of composed futures, checked against a serial evaluation.
 *
 * One thread builds a program, inside a pool or outside, while another settles, abandons and
 * cancels parts of it. The evaluation takes from the run only what a race may decide: the winner of
 * each when-any, and whether a cancel came in time. A node uses only earlier ones, and at most one
 * pool has a maximum, so every round must end (P11).
 */
#include "support/check.h"
#include "support/poll.h"
#include "support/rng.h"
#include "support/sizes.h"
#include "support/watchdog.h"

#include <pthread.h>
#include <skua.h>
#include <stdatomic.h>
#include <stdlib.h>

#define MOST_NODES 80
#define MOST_INPUTS 5
#define POOLS 2
#define NONE SIZE_MAX

enum kind {
    JOB,
    TIMER,
    PROMISE,
    GETTER, /* from here on, with inputs. This is a job that waits for one. */
    THEN,
    ALWAYS,
    ALL,
    ANY,
    KINDS
};

struct outcome {
    skua_job_state state;
    int code;
    uint64_t value; /* of its result, or 0 */
    size_t which;
};

struct node {
    /* The program */
    enum kind kind;
    size_t inputs[MOST_INPUTS]; /* NONE for a NULL entry, but never the first */
    size_t count;
    size_t pool;
    bool fails;
    bool is_abandoned;
    bool is_cancelled;
    bool is_early;      /* the other thread deals with it as soon as it exists */
    bool reads_input;   /* if it is an ALWAYS */
    bool observer_gets; /* and so reads a failure */

    /* The run */
    skua_future *future;
    skua_promise *promise;
    atomic_int holders; /* of that one handle */
    atomic_int runs;
    atomic_int releases;
    atomic_int reports;
    bool cancel_won;
    bool settle_won;
    bool was_stopped;
    struct outcome seen;
    struct outcome seen_input;

    /* The evaluation */
    bool may_be_cancelled;
    bool is_read;
    size_t source;
    struct outcome expected;
};

static struct {
    skua_pool *pools[POOLS];
    struct node nodes[MOST_NODES];
    size_t count;
    atomic_size_t built;
    atomic_long live_results;
    skua_future *lasting; /* is pending throughout */
    struct rng builder;
    struct rng disturber;
} game;

static bool one_in(struct rng *rng, uint64_t chances)
{
    return rng_below(rng, chances) == 0;
}

static size_t number_of(const struct node *node)
{
    return (size_t)(node - game.nodes);
}

static int code_of(const struct node *node)
{
    return node->fails ? (int)number_of(node) + 1 : 0;
}

static uint64_t value_of(const struct node *node, uint64_t input)
{
    return (input * 1000003 + number_of(node)) | 1;
}

static struct node *first_input(const struct node *node)
{
    return &game.nodes[node->inputs[0]];
}

/* --- The run --- */

static void *make_result(uint64_t value)
{
    uint64_t *result = malloc(sizeof *result);
    CHECK(result);
    *result = value;
    atomic_fetch_add_explicit(&game.live_results, 1, memory_order_relaxed);
    return result;
}

static void destroy_result(void *result)
{
    atomic_fetch_sub_explicit(&game.live_results, 1, memory_order_relaxed);
    free(result);
}

static void let_go(struct node *node)
{
    if (--node->holders == 0)
        skua_future_release(node->future);
}

static struct outcome look_at(skua_future *future, bool gets)
{
    const uint64_t *result = skua_future_result(future);
    struct outcome outcome = {skua_future_state(future), 0, result ? *result : 0,
                              skua_future_which(future)};
    CHECK(outcome.state >= SKUA_JOB_DONE);
    if (gets)
        CHECK((skua_future_get(future, 0, &outcome.code) == SKUA_OK) ==
              (outcome.state == SKUA_JOB_DONE));
    return outcome;
}

static int run_node(void *arg)
{
    struct node *node = arg;
    node->runs++;
    if (node->kind == GETTER) {
        skua_future *input = first_input(node)->future;
        node->was_stopped = skua_future_get(input, SKUA_FOREVER, NULL) == SKUA_STOPPED;
        if (!node->was_stopped)
            node->seen_input = look_at(input, true);
    } else if (node->kind > GETTER) {
        node->seen_input = look_at(skua_job_leader(), node->reads_input);
    }
    CHECK(skua_job_set_result(make_result(value_of(node, node->seen_input.value)), destroy_result));
    return code_of(node);
}

static void release_node(void *arg)
{
    struct node *node = arg;
    node->releases++;
    if (node->kind == GETTER)
        let_go(first_input(node));
}

static void observe(skua_future *future, void *arg)
{
    struct node *node = arg;
    node->seen = look_at(future, node->observer_gets);
    for (size_t i = 0; node->kind == ALL && i < node->count; i++) { /* P9 */
        const struct node *input = node->inputs[i] == NONE ? NULL : &game.nodes[node->inputs[i]];
        CHECK(!input || input->kind == PROMISE || input->kind >= ALL || input->releases == 1);
    }
}

static void note_report(const skua_job *job, int code, void *unused)
{
    (void)unused;
    struct node *node = job->fn ? job->arg : &game.nodes[code - 1];
    node->reports++;
}

static skua_status create(struct node *node)
{
    skua_pool *pool = game.pools[node->pool];
    skua_job job = {.fn = run_node, .arg = node, .release = release_node};
    skua_future *inputs[MOST_INPUTS] = {0};
    for (size_t i = 0; i < node->count; i++)
        inputs[i] = node->inputs[i] == NONE ? NULL : game.nodes[node->inputs[i]].future;
    switch (node->kind) {
    case TIMER:
        return skua_schedule(pool, &job, &(skua_timer){.delay_ns = 50000}, &node->future);
    case PROMISE:
        return skua_promise_create(pool, &node->promise, &node->future);
    case THEN:
        return skua_future_then(inputs[0], pool, &job, &node->future);
    case ALWAYS:
        return skua_future_always(inputs[0], pool, &job, &node->future);
    case ALL:
        return skua_when_all(inputs, node->count, &node->future);
    case ANY:
        return skua_when_any(inputs, node->count, &node->future);
    default:
        return skua_submit_with(pool, &job, &node->future);
    }
}

/* Composites that are given up while their inputs settle. They must change nothing. */
static void litter(struct rng *rng, size_t built)
{
    skua_future *futures[] = {game.lasting, game.nodes[rng_below(rng, built)].future, NULL};
    for (uint64_t layers = 1 + rng_below(rng, 3); layers > 0; layers--) {
        skua_future *below = futures[2];
        bool is_any = one_in(rng, 2);
        CHECK((is_any ? skua_when_any : skua_when_all)(futures, 3, &futures[2]) == SKUA_OK);
        skua_future_release(below);
        if (is_any && one_in(rng, 3))
            skua_future_cancel(futures[2]);
    }
    skua_future_release(futures[2]);
}

static int build_and_wait(void *unused)
{
    (void)unused;
    struct rng *rng = &game.builder;
    skua_future *wanted[MOST_NODES];
    for (size_t i = 0; i < game.count; i++) {
        struct node *node = &game.nodes[i];
        CHECK(create(node) == SKUA_OK);
        CHECK(skua_future_on_done(node->future, observe, node) == SKUA_OK);
        game.built = i + 1;
        wanted[i] = one_in(rng, 3) ? node->future : NULL;
        if (one_in(rng, 6))
            litter(rng, i + 1);
    }
    skua_future *all;
    CHECK(skua_when_all(wanted, game.count, &all) == SKUA_OK);
    for (size_t i = 0; i < game.count; i++)
        let_go(&game.nodes[i]);
    size_t index;
    CHECK((one_in(rng, 3) ? skua_wait_any(&all, 1, SKUA_FOREVER, &index)
                          : skua_wait_all(&all, 1, SKUA_FOREVER)) == SKUA_OK);
    skua_future_release(all);
    return 0;
}

static void disturb_node(struct node *node)
{
    if (node->is_cancelled)
        node->cancel_won = skua_future_cancel(node->future);
    if (node->kind == PROMISE && !node->is_abandoned)
        node->settle_won = skua_promise_settle(node->promise, code_of(node),
                                               make_result(value_of(node, 0)), destroy_result);
    skua_promise_release(node->promise);
    let_go(node);
}

static void *disturb(void *unused)
{
    struct node *late[MOST_NODES];
    size_t count = 0;
    for (size_t i = 0; i < game.count; i++) {
        POLL_UNTIL(game.built > i);
        if (game.nodes[i].is_early)
            disturb_node(&game.nodes[i]);
        else
            late[count++] = &game.nodes[i];
    }
    while (count > 0) {
        size_t chosen = rng_below(&game.disturber, count);
        if (one_in(&game.disturber, 16))
            skua_sleep(20000); /* so that waiters fall asleep */
        disturb_node(late[chosen]);
        late[chosen] = late[--count];
    }
    return unused;
}

/* --- The evaluation --- */

static void end_as(struct node *node, size_t which)
{
    const struct node *input = &game.nodes[node->inputs[which]];
    node->expected = input->expected;
    node->expected.which = which;
    node->source = input->source;
}

static void evaluate_all(struct node *node)
{
    node->expected.state = SKUA_JOB_DONE;
    for (size_t i = 0; i < node->count && node->expected.state != SKUA_JOB_FAILED; i++) {
        skua_job_state state =
            node->inputs[i] == NONE ? SKUA_JOB_DONE : game.nodes[node->inputs[i]].expected.state;
        if (state == SKUA_JOB_FAILED ||
            (state != SKUA_JOB_DONE && node->expected.state == SKUA_JOB_DONE))
            end_as(node, i);
    }
}

static void check_same(struct outcome seen, struct outcome expected, bool has_code)
{
    CHECK(seen.state == expected.state && seen.value == expected.value);
    CHECK(seen.which == expected.which && seen.code == (has_code ? expected.code : 0));
}

static void expect_own_outcome(struct node *node, uint64_t input)
{
    node->expected.state = node->fails ? SKUA_JOB_FAILED : SKUA_JOB_DONE;
    node->expected.code = code_of(node);
    node->expected.value = node->fails ? 0 : value_of(node, input);
}

static void evaluate_job(struct node *node)
{
    const struct node *input = node->count > 0 && !node->was_stopped ? first_input(node) : NULL;
    bool reads = node->kind != ALWAYS || node->reads_input;
    if (input && reads)
        game.nodes[input->source].is_read = true;
    bool runs = !input || node->kind != THEN || input->expected.state == SKUA_JOB_DONE;
    CHECK(node->runs == runs && (node->may_be_cancelled || !node->was_stopped));
    if (!runs) {
        node->expected.state = input->expected.state;
        node->expected.code = input->expected.code;
        return;
    }
    if (input)
        check_same(node->seen_input, input->expected, reads);
    expect_own_outcome(node, input ? input->expected.value : 0);
}

static void evaluate(struct node *node)
{
    node->source = number_of(node);
    node->expected = (struct outcome){SKUA_JOB_CANCELLED, .which = NONE};
    bool was_cancelled = node->may_be_cancelled && node->seen.state == SKUA_JOB_CANCELLED &&
                         node->seen.which == NONE;
    if (node->kind == ALL) {
        evaluate_all(node);
    } else if (was_cancelled) {
        CHECK(node->runs == 0 && !node->settle_won);
    } else if (node->kind == ANY) {
        CHECK(node->seen.which < node->count && node->inputs[node->seen.which] != NONE);
        end_as(node, node->seen.which);
    } else if (node->kind != PROMISE) {
        evaluate_job(node);
    } else if (node->is_abandoned) {
        node->expected.state = SKUA_JOB_DROPPED;
    } else {
        CHECK(node->settle_won);
        expect_own_outcome(node, 0);
    }
    check_same(node->seen, node->expected, node->observer_gets);
    CHECK(!node->cancel_won || node->seen.state == SKUA_JOB_CANCELLED);
    CHECK(node->releases == (node->kind != PROMISE && node->kind < ALL));
    game.nodes[node->source].is_read |= node->observer_gets;
}

static void check_round(void)
{
    for (size_t i = game.count; i-- > 0;) {
        struct node *node = &game.nodes[i];
        node->may_be_cancelled |= node->is_cancelled;
        for (size_t k = 0; node->kind == ALL && k < node->count; k++)
            if (node->inputs[k] != NONE)
                game.nodes[node->inputs[k]].may_be_cancelled |= node->may_be_cancelled;
    }
    for (size_t i = 0; i < game.count; i++)
        evaluate(&game.nodes[i]);
    for (size_t i = 0; i < game.count; i++) { /* P8 */
        const struct node *node = &game.nodes[i];
        CHECK(node->reports ==
              (node->expected.state == SKUA_JOB_FAILED && node->source == i && !node->is_read));
    }
    CHECK(game.live_results == 0);
}

/* --- The program --- */

static void draw_node(struct rng *rng, size_t number, uint64_t rarity, size_t pools)
{
    struct node *node = &game.nodes[number];
    *node = (struct node){.holders = 2}; /* the builder and the other thread */
    node->kind = (enum kind)rng_below(rng, number > 0 ? KINDS : GETTER);
    node->pool = rng_below(rng, pools);
    node->fails = one_in(rng, rarity);
    node->is_abandoned = one_in(rng, rarity);
    node->is_cancelled = one_in(rng, 2 * rarity);
    node->is_early = one_in(rng, 2);
    node->reads_input = node->kind != ALWAYS || one_in(rng, 2);
    node->observer_gets = one_in(rng, 4);
    node->count = node->kind >= ALL ? 1 + rng_below(rng, MOST_INPUTS) : node->kind >= GETTER;
    for (size_t i = 0; i < node->count; i++) {
        size_t reach = number > 4 && one_in(rng, 2) ? 4 : number;
        node->inputs[i] = i > 0 && one_in(rng, 10) ? NONE : number - 1 - rng_below(rng, reach);
    }
    if (node->kind == GETTER)
        first_input(node)->holders++;
}

static skua_pool *open_pool(struct rng *rng, bool has_maximum)
{
    skua_config config = SKUA_CONFIG_INIT;
    config.core_threads = one_in(rng, 3) ? 2 : 1;
    config.queue_capacity = SKUA_UNBOUNDED;
    config.hooks.on_failure = note_report;
    if (has_maximum) {
        config.max_threads = config.core_threads;
        config.spare_threads = one_in(rng, 4);
    }
    if (one_in(rng, 2))
        config.spin_ns = 0;
    skua_pool *pool;
    CHECK(skua_pool_create(&pool, &config) == SKUA_OK);
    return pool;
}

static void play_round(struct rng *rng)
{
    size_t pools = 1 + rng_below(rng, POOLS);
    for (size_t i = 0; i < pools; i++)
        game.pools[i] = open_pool(rng, i == 0 && !one_in(rng, 4));
    game.count = 1 + rng_below(rng, MOST_NODES);
    uint64_t rarity = 3 + rng_below(rng, 30);
    for (size_t i = 0; i < game.count; i++)
        draw_node(rng, i, rarity, pools);
    game.built = 0;
    game.builder = rng_split(rng);
    game.disturber = rng_split(rng);

    pthread_t disturber;
    CHECK(pthread_create(&disturber, NULL, disturb, NULL) == 0);
    if (one_in(rng, 4))
        build_and_wait(NULL);
    else
        CHECK(skua_invoke_all(game.pools[0], &(skua_job){.fn = build_and_wait}, 1, SKUA_FOREVER,
                              NULL) == SKUA_OK);
    CHECK(pthread_join(disturber, NULL) == 0);
    for (size_t i = 0; i < pools; i++)
        CHECK(skua_pool_destroy(game.pools[i]) == SKUA_OK);
    check_round();
}

int main(void)
{
    struct rng rng = rng_seeded();
    skua_promise *lasting;
    CHECK(skua_promise_create(NULL, &lasting, &game.lasting) == SKUA_OK);
    for (size_t round = 0; round < test_size(400, 40000); round++) {
        watchdog_arm("a round", 60);
        play_round(&rng);
    }
    skua_promise_release(lasting);
    skua_future_release(game.lasting);
    return 0;
}
