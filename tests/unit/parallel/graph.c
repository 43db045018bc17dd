/* graph.c: graphs. tests/stress/dependencies.c has the random ones. */
#include "../executor/probe.h"
#include "../sched/shims.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

static skua_pool *pool;
static skua_graph *graph;
static struct gate gate = GATE_INIT;
static atomic_size_t runs;

static void begin(size_t workers)
{
    runs = 0;
    pool = open_pool(workers);
    CHECK(skua_graph_create(&graph) == SKUA_OK);
}

static void end(void)
{
    skua_graph_destroy(graph);
    close_pool(pool);
}

static int count_run(void *arg)
{
    (void)arg;
    runs++;
    return 0;
}

static void add_nodes(size_t count, int (*fn)(void *))
{
    for (size_t i = 0; i < count; i++)
        CHECK(skua_graph_add(graph, NULL, fn, NULL) != SIZE_MAX);
}

static void expect_refusal(skua_status status, const char *words)
{
    CHECK(skua_graph_run(graph, pool, NULL) == status);
    if (!strstr(skua_graph_error(graph), words))
        FAIL("the error is: %s", skua_graph_error(graph));
}

Test(graph, runs_when_empty_and_again_after_it_has_grown)
{
    begin(2);
    for (size_t nodes = 0; nodes < 100; nodes++) {
        runs = 0;
        CHECK(skua_graph_run(graph, nodes % 2 ? pool : NULL, NULL) == SKUA_OK && runs == nodes);
        CHECK(skua_graph_add(graph, "one more", count_run, NULL) == nodes);
        if (nodes % 3)
            skua_graph_connect(graph, nodes, nodes / 2);
        CHECK(skua_graph_error(graph) == NULL);
    }
    end();
}

static int meet(void *arg)
{
    gate_meet(&gate, 4);
    return count_run(arg);
}

Test(graph, runs_the_successors_of_one_node_at_once_in_every_run)
{
    begin(4);
    add_nodes(1, count_run);
    add_nodes(4, meet);
    for (size_t i = 1; i <= 4; i++)
        skua_graph_connect(graph, 0, i);
    for (int run = 0; run < 3; run++) {
        gate = (struct gate)GATE_INIT;
        CHECK(skua_graph_run(graph, pool, NULL) == SKUA_OK);
    }
    end();
}

static int run_in_turn_on_a_flat_stack(void *turn)
{
    static _Thread_local uintptr_t highest;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    highest = here > highest ? here : highest;
    CHECK(highest - here < 64 << 10 && runs++ == (uintptr_t)turn);
    return 0;
}

Test(graph, a_chain_of_a_million_takes_no_stack_to_check_or_to_run)
{
    size_t length = 1000000;
    begin(2);
    for (size_t i = 0; i < length; i++) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        skua_graph_add(graph, NULL, run_in_turn_on_a_flat_stack, (void *)(length - 1 - i));
        if (i > 0)
            skua_graph_connect(graph, i, i - 1);
    }
    CHECK(skua_graph_run(graph, pool, NULL) == SKUA_OK && runs == length);
    skua_graph_connect(graph, 0, length - 1);
    expect_refusal(SKUA_INVALID, "cycle: 0 -> 999999 -> 999998");
    end();
}

#define FAN 5000

static int wait_for_the_rest(void *unused)
{
    (void)unused;
    POLL_UNTIL(runs == FAN);
    return 0;
}

/* The first run has one thread, so the others' deques are too short for the fan. */
Test(graph, later_runs_allocate_nothing_and_strand_nothing)
{
    begin(3);
    size_t waiter = skua_graph_add(graph, NULL, do_nothing, NULL);
    add_nodes(FAN, count_run);
    for (size_t i = 1; i <= FAN; i++)
        skua_graph_connect(graph, waiter, i);
    skua_graph_add(graph, NULL, wait_for_the_rest, NULL);
    skua_run(pool, meet_children, &(size_t){3}); /* the pool's own first allocations */
    CHECK(skua_graph_run(graph, pool, NULL) == SKUA_OK);

    size_t requests = memory_supply.requests;
    size_t bytes = live_bytes();
    heap_is_exhausted = true;
    for (int run = 0; run < 20; run++) {
        runs = 0;
        CHECK(skua_graph_run(graph, pool, NULL) == SKUA_OK);
    }
    heap_is_exhausted = false;
    CHECK(memory_supply.requests == requests && live_bytes() == bytes);
    end();
}

static int fail_once(void *unused)
{
    (void)unused;
    static bool has_failed;
    gate_meet(&gate, 2);
    return has_failed ? 0 : (has_failed = true, 9);
}

static int await_stop_once(void *unused)
{
    (void)unused;
    static bool has_stopped;
    gate_meet(&gate, 2);
    POLL_UNTIL(skua_stop_requested() != has_stopped);
    has_stopped = true;
    return 0;
}

Test(graph, a_failure_stops_the_rest_and_leaves_it_ready_to_run_again)
{
    begin(2);
    add_nodes(1, fail_once);
    add_nodes(1, await_stop_once);
    add_nodes(1, count_run);
    skua_graph_connect(graph, 0, 2);
    skua_graph_connect(graph, 1, 2);
    int code;
    CHECK(skua_graph_run(graph, pool, &code) == SKUA_FAILED && code == 9 && runs == 0);
    CHECK(skua_graph_run(graph, pool, &code) == SKUA_OK && code == 0 && runs == 1);
    end();
}

static int fork_and_loop(void *arg)
{
    check_tree(NULL, 100);
    check_loop(NULL, 1000);
    CHECK(skua_graph_run(graph, NULL, NULL) == SKUA_INVALID);
    return count_run(arg);
}

static int run_inner(void *inner)
{
    return skua_graph_run(inner, NULL, NULL) != SKUA_OK;
}

Test(graph, a_node_may_spawn_loop_and_run_another_graph_but_not_its_own)
{
    FOR_EACH_WORKER_COUNT (workers) {
        begin(workers);
        skua_graph *inner[3];
        for (size_t i = 0; i < 3; i++) {
            CHECK(skua_graph_create(&inner[i]) == SKUA_OK);
            for (int j = 0; j < 4; j++)
                skua_graph_add(inner[i], NULL, fork_and_loop, NULL);
            size_t first = skua_graph_add(graph, NULL, run_inner, inner[i]);
            skua_graph_connect(graph, first, skua_graph_add(graph, NULL, run_inner, inner[i]));
        }
        CHECK(skua_graph_run(graph, pool, NULL) == SKUA_OK && runs == 24);
        for (size_t i = 0; i < 3; i++)
            skua_graph_destroy(inner[i]);
        end();
    }
}

Test(graph, a_cycle_is_refused_with_its_own_nodes_and_no_others)
{
    begin(1);
    const char *names[] = {"after", "parse", NULL, "link", "before"};
    for (size_t i = 0; i < LENGTH(names); i++)
        skua_graph_add(graph, names[i], count_run, NULL);
    const size_t edges[][2] = {{4, 3}, {3, 2}, {2, 1}, {1, 3}, {2, 0}};
    for (size_t i = 0; i < LENGTH(edges); i++)
        skua_graph_connect(graph, edges[i][0], edges[i][1]);
    CHECK(skua_graph_run(graph, pool, NULL) == SKUA_INVALID && runs == 0);
    cr_assert_str_eq(skua_graph_error(graph),
                     "these nodes form a cycle: 1 \"parse\" -> 3 \"link\" -> 2 -> 1 \"parse\"");
    end();

    begin(1);
    add_nodes(2, count_run);
    skua_graph_connect(graph, 1, 1);
    expect_refusal(SKUA_INVALID, "cycle: 1 -> 1");
    end();
}

static int add_a_node(void *unused)
{
    CHECK(skua_graph_add(graph, NULL, count_run, unused) == SIZE_MAX);
    return 0;
}

Test(graph, the_first_fault_in_building_is_kept_and_named)
{
    begin(1);
    add_nodes(1, count_run);
    skua_graph_connect(graph, 0, 1);
    CHECK(skua_graph_add(graph, NULL, NULL, NULL) == SIZE_MAX);
    expect_refusal(SKUA_INVALID, "no node's");
    end();

    begin(1);
    CHECK(skua_graph_add(graph, NULL, NULL, NULL) == SIZE_MAX);
    expect_refusal(SKUA_INVALID, "function is NULL");
    end();

    begin(1);
    add_nodes(1, add_a_node);
    expect_refusal(SKUA_INVALID, "while the graph was running");
    end();

    begin(1);
    add_nodes(2, count_run);
    heap_is_exhausted = true;
    skua_graph_connect(graph, 0, 1);
    heap_is_exhausted = false;
    expect_refusal(SKUA_NO_RESOURCES, "not enough memory");
    CHECK(runs == 0);
    end();
}

Test(graph, is_written_as_dot_with_names_that_stay_text)
{
    begin(1);
    char name[] = "a \"b\"]; 9 -> 9 \\N &lt; \xff\n\xc3\xa9\\";
    skua_graph_add(graph, name, count_run, NULL);
    name[0] = 'x';
    add_nodes(20, count_run);
    skua_graph_connect(graph, 0, 20);
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    CHECK(skua_graph_write_dot(graph, out) == SKUA_OK && fclose(out) == 0);
    const char *start = "digraph {\n    0 [label=\"a \\\"b\\\"]; 9 -> 9 \\\\N &amp;lt; "
                        "\xef\xbf\xbd\\n\xc3\xa9\\\\\"];\n    0 -> 20;\n    1;\n";
    CHECK(strncmp(text, start, strlen(start)) == 0 && strcmp(text + size - 6, "20;\n}\n") == 0);
    free(text);

    out = fopen("/dev/full", "w");
    CHECK(skua_graph_write_dot(graph, out) == SKUA_FAILED);
    (void)fclose(out);
    end();
}

Test(graph, a_name_too_long_for_one_string_of_graphviz_is_written_in_parts)
{
    begin(1);
    static char name[10001];
    memset(name, '&', sizeof name - 1);
    skua_graph_add(graph, name, count_run, NULL);
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    CHECK(skua_graph_write_dot(graph, out) == SKUA_OK && fclose(out) == 0);
    size_t characters = 0;
    for (const char *part = strchr(text, '"') + 1;; part += strlen("\" + \"")) {
        CHECK(strcspn(part, "\"") < 16384);
        for (; strncmp(part, "&amp;", 5) == 0; part += 5)
            characters++;
        if (strncmp(part, "\" + \"", 5) != 0)
            break;
    }
    CHECK(characters == sizeof name - 1);
    free(text);
    end();
}
