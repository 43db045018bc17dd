#include "parallel/task_records.h"

#include "os/cache.h"
#include "os/inlining.h"

/* Small records take whole lines, and large ones a power of two. */
static size_t size_class(size_t edges, size_t accesses)
{
    size_t bytes = offsetof(struct ordered_task, edges) + edges * sizeof(struct edge) +
                   accesses * sizeof(struct access);
    size_t lines = (bytes + CACHE_LINE - 1) / CACHE_LINE;
    return lines <= SMALL_RECORD_LINES
               ? lines
               : SMALL_RECORD_LINES + 64 - (size_t)__builtin_clzll(lines - 1);
}

/* NULL if memory has run out. */
static struct ordered_task *make_record(struct arena *arena, size_t class)
{
    if (class > SMALL_RECORD_LINES)
        return arena_take(arena, (size_t)CACHE_LINE << (class - SMALL_RECORD_LINES));
    char *made = arena_take(arena, class * CACHE_LINE);
    /* The memory may have been an earlier group's, and be in its runners' caches. */
    for (size_t i = 0; made && i < class; i++)
        cache_claim(made + (RECORD_LINES_AHEAD + i) * CACHE_LINE);
    return (struct ordered_task *)(void *)made;
}

static struct ordered_task *take_record(struct task_records *records, size_t edges, size_t accesses)
{
    if (edges >= MOST_PREDECESSORS || accesses >= MOST_PREDECESSORS)
        return NULL;
    size_t class = size_class(edges, accesses);
    struct node *unused = records->unused[class];
    if (unused)
        records->unused[class] = unused->next;
    struct ordered_task *task =
        unused ? ordered_task_of(unused) : make_record(&records->arena, class);
    if (task) {
        task->edge_count = (uint32_t)edges;
        task->access_count = (uint32_t)accesses;
    }
    return task;
}

static void return_record(struct task_records *records, struct ordered_task *task)
{
    struct node **unused = &records->unused[size_class(task->edge_count, task->access_count)];
    task->node.next = *unused;
    *unused = &task->node;
}

static void claim_next_to_retire(const struct task_records *records)
{
    if (records->finished) {
        cache_claim(&records->finished->successors);
        cache_claim(&records->finished->predecessors);
    }
}

static void retire_one(struct task_records *records)
{
    struct ordered_task *task = ordered_task_of(records->finished);
    records->finished = task->node.next;
    claim_next_to_retire(records);
    struct access *access = ordered_task_accesses(task);
    for (struct access *end = access + task->access_count; access < end; access++)
        keys_forget(&records->keys, access);
    return_record(records, task);
}

void records_collect(struct task_records *records, struct finished_tasks *finished)
{
    if (records->finished)
        retire_one(records);
    for (size_t i = 0; !records->finished && i < REPORT_STRIPES; i++) {
        struct finished_tasks *stripe = &finished[records->stripe++ % REPORT_STRIPES];
        /* acquire: pairs with runner_report(). The load only saves an exchange. */
        if (LOAD(stripe->list, RELAXED))
            records->finished = EXCHANGE(stripe->list, NULL, ACQUIRE);
    }
    claim_next_to_retire(records);
}

void records_retire_all(struct task_records *records, struct finished_tasks *finished)
{
    do
        records_collect(records, finished);
    while (records->finished);
}

static int compare_keys(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct access *)left)->key;
    uintptr_t b = (uintptr_t)((const struct access *)right)->key;
    return (a > b) - (a < b);
}

/* Put the keys that are updated first, in the order of their addresses (O3). The accesses serve as
 * the array to sort. */
NOT_INLINED static struct key *order_updates(struct key *first, struct access *accesses)
{
    size_t count = 0;
    struct key *ordered = NULL;
    for (struct key *key = first, *next; key; key = next) {
        next = key->next_requested;
        if (key->requested_mode == SKUA_UPDATES) {
            accesses[count++].key = key;
        } else {
            key->next_requested = ordered;
            ordered = key;
        }
    }
    if (count > 1)
        qsort(accesses, count, sizeof *accesses, compare_keys);
    for (; count-- > 0; ordered = accesses[count].key)
        accesses[count].key->next_requested = ordered;
    return ordered;
}

static void follow(struct added_task *added, struct node *predecessor)
{
    struct edge *edge = &added->task->edges[added->predecessors];
    edge->target = &added->task->node;
    added->predecessors += node_add_edge(predecessor, edge);
}

static void add_access(struct added_task *added, struct key *key, struct access *access,
                       unsigned mode)
{
    /* A long list is of tasks that other threads have had. Their lines can come side by side. */
    struct access *each = key_predecessors(key, mode);
    struct access *ahead = each ? each->next : NULL;
    for (size_t i = 0; ahead && i < PREDECESSORS_AHEAD; i++, ahead = ahead->next)
        cache_claim(ahead->task);
    for (; each; each = each->next) {
        follow(added, each->task);
        if (ahead) {
            cache_claim(ahead->task);
            ahead = ahead->next;
        }
    }
    keys_record(key, access, &added->task->node, mode);
}

static struct added_task begin_task(struct task_records *records, struct ordered_task *task,
                                    job_fn fn, size_t updates)
{
    join_counter_init(&task->node.predecessors, 0);
    STORE(task->node.successors, NULL, RELAXED); /* relaxed: its first edge or push publishes it */
    task->fn = fn;
    task->number = (uint32_t)records->added;
    records->added += ordered_task_weight(task);
    task->update_count = (uint32_t)updates;
    task->locks_taken = 0;
    return (struct added_task){task, 0};
}

/* Y2. False if memory has run out. */
NOT_INLINED static bool add_separators(struct task_records *records, struct key *first,
                                       struct node **ready)
{
    for (struct key *key = first; key; key = key->next_requested) {
        if (!key_needs_separator(key, key->requested_mode))
            continue;
        struct ordered_task *task = take_record(records, key->sharer_count, 1);
        if (!task)
            return false;
        struct added_task added = begin_task(records, task, NULL, 0);
        add_access(&added, key, ordered_task_accesses(task), SKUA_WRITES);
        if (added_task_launch(added)) {
            task->node.next = *ready;
            *ready = &task->node;
        }
    }
    return true;
}

/* False if memory has run out. */
static bool request_keys(struct keys *keys, const skua_access *accesses, size_t count,
                         struct request *request)
{
    for (size_t i = 0; i < count; i++) {
        struct key *key = keys_request(keys, accesses[i], request);
        if (!key)
            return false;
        struct access *predecessor = key_predecessors(key, accesses[i].mode);
        if (predecessor)
            cache_claim(predecessor->task);
    }
    return true;
}

FLATTENED struct added_task records_add(struct task_records *records,
                                        const struct ordered_spawn *spawn, struct node *earlier,
                                        struct node **separators)
{
    struct request request = {0};
    struct ordered_task *task = NULL;
    if (request_keys(&records->keys, spawn->accesses, spawn->count, &request) &&
        (request.separators == 0 || add_separators(records, request.first, separators)))
        task = take_record(records, request.edges + (earlier != NULL), request.keys);
    if (!task || !argument_copy(&task->argument, spawn->task.arg, spawn->task.size)) {
        if (task)
            return_record(records, task);
        keys_withdraw(&records->keys, request.first);
        return (struct added_task){0};
    }

    task->place = argument_place_for(spawn->task.size);
    struct added_task added = begin_task(records, task, spawn->task.fn, request.updates);
    struct access *access = ordered_task_accesses(task);
    struct key *key = request.updates > 0 ? order_updates(request.first, access) : request.first;
    for (; key; key = key->next_requested) {
        add_access(&added, key, access++, key->requested_mode);
        key->requested_mode = NOT_REQUESTED;
    }
    if (earlier)
        follow(&added, earlier);
    for (size_t i = 0; records->finished && i <= request.separators; i++)
        retire_one(records);
    return added;
}

void records_destroy(struct task_records *records)
{
    keys_destroy(&records->keys);
    arena_free(&records->arena);
}
