/* arrows.c: the tasks of groups and graphs on a timeline, and the arrows between them. */
#include "unit/observe/timeline.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SIDE 8
#define TASKS (SIDE * SIDE)

TestSuite(arrows, .init = start_timeline, .fini = remove_file);

/* By the numbers that the tasks have for names */
struct arrows {
    int between[TASKS][TASKS];
};

/* As a viewer binds the end of an arrow: to the innermost span around it. */
static long task_around(json_t *events, json_t *end)
{
    json_t *innermost = NULL;
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *span = json_array_get(events, i);
        if (lies_within(stretch_of(end), stretch_of(span)) && json_object_get(span, "dur") &&
            (!innermost || lies_within(stretch_of(span), stretch_of(innermost))))
            innermost = span;
    }
    CHECK(innermost && strcmp(text_of(innermost, "cat"), "task") == 0);
    long number = strtol(text_of(innermost, "name"), NULL, 10);
    CHECK(number >= 0 && number < TASKS);
    return number;
}

/* The ends of one phase, by their IDs, of which none may recur. */
static json_t *ends_by_id(json_t *events, const char *phase)
{
    json_t *ends = json_object();
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i);
        if (strcmp(text_of(event, "ph"), phase) != 0)
            continue;
        CHECK(!json_object_get(ends, text_of(event, "id")));
        CHECK(json_object_set(ends, text_of(event, "id"), event) == 0);
    }
    return ends;
}

static void check_arrows(const struct arrows *expected)
{
    json_t *trace = load_timeline();
    json_t *events = json_object_get(trace, "traceEvents");
    json_t *tails = ends_by_id(events, "s");
    json_t *heads = ends_by_id(events, "f");
    CHECK(json_object_size(tails) == json_object_size(heads));
    struct arrows found = {0};
    for (void *each = json_object_iter(tails); each; each = json_object_iter_next(tails, each)) {
        json_t *tail = json_object_iter_value(each);
        json_t *head = json_object_get(heads, json_object_iter_key(each));
        CHECK(head && strcmp(text_of(head, "bp"), "e") == 0);
        CHECK(strcmp(text_of(head, "name"), text_of(tail, "name")) == 0);
        CHECK(stretch_of(tail).start_ns <= stretch_of(head).start_ns);
        found.between[task_around(events, tail)][task_around(events, head)]++;
    }
    CHECK(memcmp(&found, expected, sizeof found) == 0);
    json_decref(heads);
    json_decref(tails);
    json_decref(trace);
}

static int take_a_moment(void *unused)
{
    (void)unused;
    compute_for(20000);
    return 0;
}

Test(arrows, follow_each_edge_of_each_run_of_a_graph)
{
    const int runs = 3;
    struct arrows expected = {0};
    skua_graph *graph;
    CHECK(skua_graph_create(&graph) == SKUA_OK);
    for (size_t node = 0; node < TASKS; node++) {
        char name[32];
        CHECK(snprintf(name, sizeof name, "%zu\"", node) > 0);
        skua_graph_add(graph, name, take_a_moment, NULL);
        for (size_t before = node % 5; before < node; before += 7) {
            skua_graph_connect(graph, before, node);
            expected.between[before][node] = runs;
        }
    }
    skua_graph_add(graph, NULL, take_a_moment, NULL);
    skua_pool *pool = open_pool(4);
    for (int run = 0; run < runs; run++)
        CHECK(skua_graph_run(graph, pool, NULL) == SKUA_OK);
    skua_graph_destroy(graph); /* and its names, before they are written */
    close_pool(pool);

    check_arrows(&expected);
    CHECK(count_kind("task", "skua") == 3 * (TASKS + 1));
    CHECK(count_named("7\"", "skua") == 3 && count_named("take_a_moment", "skua") == 3);
    CHECK(count_named("graph", "skua") == count_kind("team", "skua"));
    CHECK(count_named("graph", "skua") >= 3);
}

struct cell {
    int number;
    struct gate *all_are_spawned;
};

static int compute_cell(void *arg)
{
    const struct cell *cell = arg;
    skua_trace_name("%d", cell->number);
    gate_wait(cell->all_are_spawned);
    return take_a_moment(NULL);
}

/* A wavefront, in which a cell reads those above it and to its left. */
static void run_wavefront(skua_group *group, struct arrows *expected)
{
    static char keys[SIDE + 1][SIDE + 1];
    struct gate all_are_spawned = GATE_INIT;
    for (int row = 0; row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++) {
            struct cell cell = {row * SIDE + column, &all_are_spawned};
            SKUA_SPAWN_ORDERED(group, compute_cell, cell, {&keys[row + 1][column + 1], SKUA_WRITES},
                               {&keys[row][column + 1], SKUA_READS},
                               {&keys[row + 1][column], SKUA_READS});
            if (row > 0)
                expected->between[cell.number - SIDE][cell.number]++;
            if (column > 0)
                expected->between[cell.number - 1][cell.number]++;
        }
    }
    gate_open(&all_are_spawned);
    CHECK(skua_group_wait(group, NULL) == SKUA_OK);
}

Test(arrows, follow_the_keys_of_ordered_tasks_whose_records_are_reused)
{
    struct arrows expected = {0};
    skua_pool *pool = open_pool(4);
    for (int groups = 0; groups < 2; groups++) {
        skua_group *group;
        CHECK(skua_group_create(&group, pool, NULL) == SKUA_OK);
        run_wavefront(group, &expected);
        run_wavefront(group, &expected);
        skua_group_destroy(group);
    }
    close_pool(pool);
    check_arrows(&expected);
    CHECK(count_kind("task", "skua") == 4 * TASKS && count_named("9", "skua") == 4);
}

Test(arrows, are_absent_among_plain_tasks_which_have_their_functions_name)
{
    skua_pool *pool = open_pool(2);
    skua_group *group;
    CHECK(skua_group_create(&group, pool, NULL) == SKUA_OK);
    for (int i = 0; i < 100; i++)
        skua_group_spawn(group, take_a_moment, NULL, 0);
    skua_group_destroy(group);
    close_pool(pool);
    CHECK(count_named("take_a_moment", "skua") == 100 && count_kind("arrow", "") == 0);
    CHECK(count_named("group", "skua") == count_kind("team", "skua"));
    CHECK(count_named("group", "skua") >= 1);
}
