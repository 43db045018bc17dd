#include "parallel/task_records.h"

#include "os/cache.h"

static size_t lines_for(size_t edges, size_t accesses)
{
    size_t bytes = offsetof(struct ordered_task, edges) + edges * sizeof(struct edge) +
                   accesses * sizeof(struct access);
    return (bytes + CACHE_LINE - 1) / CACHE_LINE;
}

/* NULL if memory has run out. */
static struct ordered_task *take_record(struct task_records *records, size_t edges, size_t accesses)
{
    if (edges >= MOST_PREDECESSORS || accesses >= MOST_PREDECESSORS)
        return NULL;
    size_t lines = lines_for(edges, accesses);
    struct ordered_task *task;
    if (lines > MOST_REUSED_LINES) {
        task = memory_lines(lines * CACHE_LINE);
        records->has_large_records = true;
    } else if (records->unused[lines]) {
        task = ordered_task_of(records->unused[lines]);
        records->unused[lines] = task->node.next;
    } else {
        task = arena_take(&records->arena, lines * CACHE_LINE);
    }
    if (task) {
        task->edge_count = (uint32_t)edges;
        task->access_count = (uint32_t)accesses;
    }
    return task;
}

static void return_record(struct task_records *records, struct ordered_task *task)
{
    size_t lines = lines_for(task->edge_count, task->access_count);
    if (lines > MOST_REUSED_LINES) {
        free(task);
        return;
    }
    task->node.next = records->unused[lines];
    records->unused[lines] = &task->node;
}

static void claim_next_to_retire(const struct task_records *records)
{
    if (records->finished) {
        cache_claim(records->finished);
        cache_claim((char *)records->finished + CACHE_LINE);
    }
}

static void retire_one(struct task_records *records)
{
    struct ordered_task *task = ordered_task_of(records->finished);
    records->finished = task->node.next;
    claim_next_to_retire(records);
    for (uint32_t i = 0; i < task->access_count; i++)
        keys_forget(&records->keys, &ordered_task_accesses(task)[i]);
    return_record(records, task);
}

void records_collect(struct task_records *records, struct finished_tasks *finished)
{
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
    for (records_collect(records, finished); records->finished; records_collect(records, finished))
        retire_one(records);
}

static int compare_keys(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct access *)left)->key;
    uintptr_t b = (uintptr_t)((const struct access *)right)->key;
    return (a > b) - (a < b);
}

/* O3 */
static void list_accesses(struct ordered_task *task, const struct request *request)
{
    struct access *accesses = ordered_task_accesses(task);
    uint32_t updates = 0;
    uint32_t others = task->access_count;
    for (struct key *key = request->first; key; key = key->next_requested)
        accesses[key->requested_mode == SKUA_UPDATES ? updates++ : --others].key = key;
    if (updates > 1)
        qsort(accesses, updates, sizeof *accesses, compare_keys);
    task->update_count = updates;
}

static void follow(struct added_task *added, struct node *predecessor)
{
    struct edge *edge = &added->task->edges[added->predecessors];
    edge->target = &added->task->node;
    added->predecessors += node_add_edge(predecessor, edge);
}

static void add_access(struct added_task *added, struct access *access, skua_access_mode mode)
{
    for (struct access *each = key_predecessors(access->key, mode); each; each = each->next)
        follow(added, each->task);
    access->task = &added->task->node;
    keys_record(access, mode);
}

static struct added_task begin_task(struct task_records *records, struct ordered_task *task,
                                    job_fn fn)
{
    join_counter_init(&task->node.predecessors, 0);
    STORE(task->node.successors, NULL, RELAXED); /* relaxed: its first edge or push publishes it */
    task->fn = fn;
    task->number = (uint32_t)records->added++;
    task->update_count = task->locks_taken = 0;
    return (struct added_task){task, 0};
}

/* Y2. False if memory has run out. */
static bool add_separator(struct task_records *records, struct participant *participant,
                          struct key *key)
{
    struct ordered_task *task = take_record(records, key->sharer_count, 1);
    if (!task)
        return false;
    struct added_task added = begin_task(records, task, NULL);
    ordered_task_accesses(task)->key = key;
    add_access(&added, ordered_task_accesses(task), SKUA_WRITES);
    added_task_launch(added, participant);
    return true;
}

static bool add_separators(struct task_records *records, struct participant *participant,
                           const struct request *request)
{
    for (struct key *key = request->first; key; key = key->next_requested)
        if (key_needs_separator(key) && !add_separator(records, participant, key))
            return false;
    return true;
}

struct added_task records_add(struct task_records *records, struct participant *participant,
                              struct spawned spawned, const skua_access *accesses, size_t count,
                              struct node *earlier)
{
    /* As many as the last call added. */
    for (size_t i = 0; records->finished && i <= records->last_separators; i++)
        retire_one(records);
    struct request request;
    if (!keys_request(&records->keys, accesses, count, &request))
        return (struct added_task){0};

    struct ordered_task *task = NULL;
    records->last_separators = request.separators;
    if (request.separators == 0 || add_separators(records, participant, &request))
        task = take_record(records, request.edges + (earlier != NULL), request.keys);
    if (!task || !argument_copy(&task->argument, spawned.arg, spawned.size)) {
        if (task)
            return_record(records, task);
        keys_withdraw(&records->keys, &request);
        return (struct added_task){0};
    }

    task->place = argument_place_for(spawned.size);
    struct added_task added = begin_task(records, task, spawned.fn);
    list_accesses(task, &request);
    for (uint32_t i = 0; i < task->access_count; i++) {
        struct access *access = &ordered_task_accesses(task)[i];
        add_access(&added, access, (skua_access_mode)access->key->requested_mode);
    }
    if (earlier)
        follow(&added, earlier);
    return added;
}

void records_destroy(struct task_records *records, struct finished_tasks *finished)
{
    if (records->has_large_records)
        records_retire_all(records, finished);
    keys_destroy(&records->keys);
    arena_free(&records->arena);
}
