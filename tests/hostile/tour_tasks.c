#include "tour.h"

#include "support/check.h"

enum {
    CHILDREN = 600, /* more than two chunks of a deque */
    SIDE = 64,
    ITEMS = SIDE * SIDE,
    WIDE = 2 * SKUA_SMALL_VALUE_BYTES / sizeof(size_t),
    MEMBERS = 40
};

static void check_each_is_one(const unsigned char *marks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        CHECK(marks[i] == 1);
}

/* --- Fork/join --- */

static void mark(void *cell)
{
    ++*(unsigned char *)cell;
}

SKUA_TASK(int, fib, (int, n))
{
    if (n < 2)
        return n;
    fib_task child = fib_spawn(n - 1);
    int rest = fib(n - 2);
    return rest + fib_sync(child);
}

/* Its arguments are too large for a slot. */
SKUA_TASK(long double, add_three, (long double, a)(long double, b)(long double, c))
{
    return a + b + c;
}

static void fork_and_join(void *unused)
{
    (void)unused;
    unsigned char marks[CHILDREN] = {0};
    skua_task tasks[CHILDREN];
    for (size_t i = 0; i < CHILDREN; i++)
        skua_spawn(&tasks[i], mark, &marks[i]);
    CHECK(fib(12) == 144);
    /* After a refusal this may be the default pool, which would keep the annexes like a leak. */
    if (!tour_may_be_refused) {
        SKUA_SPAWN(sum, add_three, 1, 2, 3);
        CHECK(SKUA_SYNC(sum) == 6);
    }
    for (size_t i = 0; i < CHILDREN; i++)
        skua_sync(&tasks[i * 7 % CHILDREN]);
    check_each_is_one(marks, CHILDREN);
}

/* --- Loops --- */

static void mark_range(size_t begin, size_t end, void *marks)
{
    for (size_t i = begin; i < end; i++)
        mark((unsigned char *)marks + i);
}

static int mark_tile(skua_tile tile, size_t participant, void *marks)
{
    (void)participant;
    for (size_t row = tile.row_begin; row < tile.row_end; row++)
        skua_for(NULL, row * SIDE + tile.column_begin, row * SIDE + tile.column_end, mark_range,
                 marks);
    return 0;
}

static void loop_in_loops(skua_pool *pool)
{
    unsigned char marks[ITEMS] = {0};
    skua_tile area = {0, SIDE, 0, SIDE};
    CHECK(skua_for_tiles(pool, area, 8, SIDE / 2, mark_tile, marks, NULL) == 0);
    check_each_is_one(marks, ITEMS);
}

/* --- Algorithms, on values so large that they need memory --- */

static void add_range(size_t begin, size_t end, void *value, void *unused)
{
    (void)unused;
    *(size_t *)value += end - begin;
}

static void add_value(void *value, const void *next, void *unused)
{
    (void)unused;
    *(size_t *)value += *(const size_t *)next;
}

static void check_prefix(size_t begin, size_t end, void *prefix, void *marks)
{
    CHECK(*(size_t *)prefix == begin);
    add_range(begin, end, prefix, NULL);
    mark_range(begin, end, marks);
}

static void reduce_and_scan(skua_pool *pool)
{
    static const size_t zero[WIDE];
    skua_reducer count = {sizeof zero, zero, add_range, add_value};
    size_t total[WIDE];
    if (GRANTED(skua_reduce(pool, 0, ITEMS, &count, NULL, total, NULL)))
        CHECK(total[0] == ITEMS);
    unsigned char marks[ITEMS] = {0};
    if (GRANTED(skua_scan(pool, 0, ITEMS, &count, check_prefix, marks, total, NULL)))
        check_each_is_one(marks, ITEMS);
}

static void accumulate(skua_pool *pool)
{
    size_t total[WIDE] = {0};
    skua_reducer count = {sizeof total, NULL, add_range, add_value};
    CHECK(skua_accumulate(pool, 0, ITEMS, &count, NULL, total, NULL) == SKUA_OK);
    CHECK(total[0] == ITEMS);
}

SKUA_PREDICATE(int, even, key, (void))
{
    return key % 2 == 0;
}

SKUA_FIND(first_odd, i, (const int *, keys))
{
    return keys[i] % 2 != 0;
}

static void filter_and_find(skua_pool *pool)
{
    int keys[ITEMS];
    for (int i = 0; i < ITEMS; i++)
        keys[i] = i;
    CHECK(even_partition(pool, keys, ITEMS) == ITEMS / 2);
    CHECK(first_odd(pool, 0, ITEMS, keys) == ITEMS / 2);
    CHECK(even_filter(pool, keys, ITEMS, keys) == ITEMS / 2);
    for (int i = 0; i < ITEMS; i++)
        CHECK(keys[i] == 2 * i % ITEMS + (i >= ITEMS / 2));
}

static int compare_keys(const void *a, const void *b, void *unused)
{
    (void)unused;
    return *(const int *)a - *(const int *)b;
}

SKUA_SORT(int, sort_down, a, b, (void))
{
    return *a > *b;
}

static void sort_by_key(skua_pool *pool, size_t ints_in_a_record)
{
    int records[2 * ITEMS] = {0};
    for (size_t i = 0; i < ITEMS; i++)
        records[i * ints_in_a_record] = (int)(i * 1001 % ITEMS) - 9;
    size_t size = ints_in_a_record * sizeof(int);
    CHECK(skua_sort_by_key(pool, records, ITEMS, size, size, SKUA_KEY_I32) == SKUA_INVALID);
    CHECK(skua_sort_by_key(pool, records, ITEMS, size, 0, SKUA_KEY_I32) == SKUA_OK);
    for (size_t i = 0; i < ITEMS; i++)
        CHECK(records[i * ints_in_a_record] == (int)i - 9);
}

static void sort(skua_pool *pool)
{
    int keys[ITEMS];
    for (int i = 0; i < ITEMS; i++)
        keys[i] = i * 1001 % ITEMS;
    skua_sort(pool, keys, ITEMS, sizeof *keys, compare_keys, NULL);
    for (int i = 0; i < ITEMS; i++)
        CHECK(keys[i] == i);

    for (int i = 0; i < ITEMS; i++)
        keys[i] = i * 1001 % ITEMS;
    sort_down(pool, keys, ITEMS);
    for (int i = 0; i < ITEMS; i++)
        CHECK(keys[i] == ITEMS - 1 - i);
    sort_by_key(pool, 1);
    sort_by_key(pool, 2);
}

/* --- Groups and graphs --- */

struct member {
    unsigned char *run;
    unsigned char *release;
    char too_large_for_a_slot[64];
};

static int run_member(void *member)
{
    mark(((struct member *)member)->run);
    return 0;
}

static void release_member(void *member)
{
    mark(((struct member *)member)->release);
}

static void run_group(skua_pool *pool, bool is_ordered)
{
    skua_group *group;
    if (!GRANTED(skua_group_create(&group, pool, release_member)))
        return;
    unsigned char runs[MEMBERS] = {0};
    unsigned char releases[MEMBERS] = {0};
    for (size_t i = 0; i < MEMBERS; i++) {
        struct member member = {.run = &runs[i], .release = &releases[i]};
        size_t size = i % 8 == 0 ? sizeof member : offsetof(struct member, too_large_for_a_slot);
        const skua_access accesses[] = {{&runs[i], SKUA_WRITES},
                                        {runs, (skua_access_mode)(i / 2 % 3)}};
        if (is_ordered)
            skua_group_spawn_ordered(group, run_member, &member, size, accesses, 2);
        else
            skua_group_spawn(group, run_member, &member, size);
    }
    CHECK(skua_group_wait(group, NULL) == SKUA_OK);
    skua_group_destroy(group);
    check_each_is_one(runs, MEMBERS);
    check_each_is_one(releases, MEMBERS);
}

static int mark_node(void *run)
{
    mark(run);
    return 0;
}

static void run_graph(skua_pool *pool)
{
    skua_graph *graph;
    if (!GRANTED(skua_graph_create(&graph)))
        return;
    unsigned char runs[MEMBERS] = {0};
    for (size_t i = 0; i < MEMBERS; i++)
        skua_graph_add(graph, "node", mark_node, &runs[i]);
    for (size_t i = 1; i < MEMBERS; i++)
        skua_graph_connect(graph, i, i / 2);
    if (GRANTED(skua_graph_run(graph, pool, NULL)))
        check_each_is_one(runs, MEMBERS);
    skua_graph_destroy(graph);
}

/* --- Streams --- */

static int double_item(void *item, void *scratch, void *unused)
{
    (void)unused;
    ++*(size_t *)scratch;
    *(size_t *)item *= 2;
    return 0;
}

static int keep_item(void *item, void *scratch, void *unused)
{
    (void)unused;
    *(size_t *)scratch = *(size_t *)item;
    return 0;
}

static int check_order(void *item, void *delivered)
{
    CHECK(*(size_t *)item == 2 * (*(size_t *)delivered)++);
    return 0;
}

static void map_in_order(skua_pool *pool, bool has_stages)
{
    const skua_stage stages[] = {{.fn = double_item, .name = "double"},
                                 {.fn = keep_item, .mode = SKUA_SERIAL_ANY_ORDER},
                                 {.fn = keep_item, .mode = SKUA_SERIAL_IN_ORDER}};
    size_t delivered = 0;
    skua_stream_config config = SKUA_STREAM_CONFIG_INIT;
    if (has_stages) {
        config.stages = stages;
        config.stage_count = sizeof stages / sizeof *stages;
    } else {
        config.map = double_item;
    }
    config.deliver = check_order;
    config.arg = &delivered;
    config.item_size = config.scratch_size = sizeof(size_t);
    config.window = MEMBERS;
    skua_stream *stream;
    if (!GRANTED(skua_stream_create(&stream, pool, &config)))
        return;
    for (size_t i = 0; i < CHILDREN; i++)
        CHECK(skua_stream_push(stream, &i) == SKUA_OK);
    CHECK(skua_stream_flush(stream, NULL) == SKUA_OK);
    skua_stream_destroy(stream);
    CHECK(delivered == CHILDREN);
}

/* --- Gangs --- */

#define GANG_SIZE 3

static void mark_and_meet(skua_gang *gang, size_t member, void *runs)
{
    ((unsigned char *)runs)[member]++;
    skua_gang_barrier(gang);
    check_each_is_one(runs, GANG_SIZE);
}

static void run_gang(skua_pool *pool)
{
    unsigned char runs[GANG_SIZE] = {0};
    bool has_run = GRANTED(skua_gang_run(pool, GANG_SIZE, mark_and_meet, runs));
    for (size_t i = 0; i < GANG_SIZE; i++)
        CHECK(runs[i] == has_run);
}

void tour_tasks(skua_pool *pool)
{
    skua_run(pool, fork_and_join, NULL);
    loop_in_loops(pool);
    reduce_and_scan(pool);
    accumulate(pool);
    filter_and_find(pool);
    sort(pool);
    run_group(pool, false);
    run_group(pool, true);
    run_graph(pool);
    run_gang(pool);
    map_in_order(pool, false);
    map_in_order(pool, true);
}
