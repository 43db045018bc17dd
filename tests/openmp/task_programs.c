/* task_programs.c: random trees of tasks, with every kind of wait and dependence.
 *
 * Each task checks that what it must follow has ended, and that its thread was free to start it.
 * The marks are plain data, so ThreadSanitizer also sees an order that is missing.
 */
#include "harness.h"

#include "support/rng.h"
#include "support/sizes.h"

#include <omp.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>

#define KEYS 3
#define DEEPEST 6

enum mode {
    NONE,
    IN,
    OUT,
    MUTEX,
    MODES
};

struct task {
    struct task *parent;
    struct task *children;
    size_t count; /* of those that have been made */
    struct rng rng;
    unsigned depth;
    enum mode modes[KEYS];
    int updates[KEYS]; /* by its children, whose keys these are too */
    bool has_ended;
};

/* The innermost task on this thread that is not at a barrier. */
static _Thread_local struct task *running;

static bool descends_from(const struct task *task, const struct task *ancestor)
{
    while (task && task != ancestor)
        task = task->parent;
    return task != NULL;
}

static void check_predecessors(const struct task *parent, size_t count, const enum mode *modes)
{
    for (const struct task *each = parent->children; each < parent->children + count; each++)
        for (size_t key = 0; key < KEYS; key++)
            if (modes[key] != NONE && each->modes[key] != NONE &&
                (modes[key] == OUT || modes[key] != each->modes[key]))
                CHECK(each->has_ended);
}

static void check_tree(const struct task *task)
{
    CHECK(task->has_ended);
    for (size_t i = 0; i < task->count; i++)
        check_tree(&task->children[i]);
}

static void free_tree(struct task *task)
{
    int updates[KEYS] = {0};
    for (size_t i = 0; i < task->count; i++) {
        for (size_t key = 0; key < KEYS; key++)
            updates[key] += task->children[i].modes[key] == MUTEX;
        free_tree(&task->children[i]);
    }
    for (size_t key = 0; key < KEYS; key++)
        CHECK(task->updates[key] == updates[key]);
    free(task->children);
}

static void play(struct task *task);

static void run(struct task *task)
{
    struct task *parent = task->parent;
    CHECK(!task->has_ended && (!running || descends_from(task, running)));
    check_predecessors(parent, (size_t)(task - parent->children), task->modes);
    int seen[KEYS] = {0};
    for (size_t key = 0; key < KEYS; key++)
        if (task->modes[key] == MUTEX)
            seen[key] = parent->updates[key];
    play(task);
    for (size_t key = 0; key < KEYS; key++)
        if (task->modes[key] == MUTEX)
            parent->updates[key] = seen[key] + 1;
    task->has_ended = true;
}

static size_t make_objects(struct task *parent, const enum mode *modes, omp_depend_t *objects)
{
    size_t count = 0;
    for (size_t key = 0; key < KEYS; key++) {
        if (modes[key] == IN) { /* NOLINT(bugprone-branch-clone): it does not see the pragmas */
#pragma omp depobj(objects[count]) depend(in : parent->updates[key])
        } else if (modes[key] == OUT) {
#pragma omp depobj(objects[count]) depend(inout : parent->updates[key])
        } else if (modes[key] == MUTEX) {
#pragma omp depobj(objects[count]) depend(mutexinoutset : parent->updates[key])
        }
        count += modes[key] != NONE;
    }
    (void)parent;
    (void)objects;
    return count;
}

static void spawn(struct task *parent, bool is_ordered)
{
    struct rng *rng = &parent->rng;
    struct task *task = &parent->children[parent->count++];
    *task = (struct task){parent, .rng = rng_split(rng), .depth = parent->depth + 1};
    for (size_t key = 0; is_ordered && key < KEYS; key++)
        task->modes[key] = (enum mode)rng_below(rng, MODES);
    omp_depend_t objects[KEYS];
    size_t count = make_objects(parent, task->modes, objects);
    bool may_defer = rng_below(rng, 10) != 0;
    omp_event_handle_t event = 0;
    if (!is_ordered) { /* NOLINT(bugprone-branch-clone) */
#pragma omp task if (may_defer)
        run(task);
    } else if (rng_below(rng, 8) != 0) {
#pragma omp task if (may_defer) depend(iterator(size_t i = 0 : count), depobj : *(objects + i))
        run(task);
    } else {
#pragma omp task if (may_defer) detach(event) depend(iterator(size_t i = 0 \
                                                              : count),    \
                                                     depobj                \
                                                     : *(objects + i))
        run(task);
        omp_fulfill_event(event);
    }
    (void)count;
    CHECK(may_defer || task->has_ended);
}

static void wait_somehow(struct task *task)
{
    uint64_t kind = rng_below(&task->rng, 4);
    if (kind == 0) {
#pragma omp taskwait depend(in : task->updates[0]) depend(out : task->updates[1])
        check_predecessors(task, task->count, (enum mode[KEYS]){IN, OUT});
    } else if (kind == 1) {
#pragma omp taskyield
    } else {
#pragma omp taskwait
        for (size_t i = 0; i < task->count; i++)
            CHECK(task->children[i].has_ended);
    }
}

static void spawn_until(struct task *task, size_t end, bool is_ordered)
{
    while (task->count < end) {
        size_t first = task->count;
        if (rng_below(&task->rng, 8) == 0) {
#pragma omp taskgroup
            spawn_until(task, first + 1 + rng_below(&task->rng, end - first), is_ordered);
            for (size_t i = first; i < task->count; i++)
                check_tree(&task->children[i]);
        } else {
            spawn(task, is_ordered);
        }
        if (rng_below(&task->rng, end + 1) == 0)
            wait_somehow(task);
    }
}

static void play(struct task *task)
{
    struct rng *rng = &task->rng;
    struct task *beneath = running;
    running = task;
    size_t count = task->depth < DEEPEST ? rng_below(rng, 4) : 0;
    if (task->depth == 0 && rng_below(rng, 8) == 0) {
        count = rng_below(rng, 600);
        task->depth = DEEPEST - 1 - (unsigned)rng_below(rng, 2);
    }
    task->children = count > 0 ? calloc(count, sizeof *task->children) : NULL;
    CHECK(task->children || count == 0);
    spawn_until(task, count, rng_below(rng, 2) == 0);
    if (rng_below(rng, 64) == 0)
        sched_yield(); /* so that even one CPU sees steals */
    running = beneath;
}

static void random_programs_keep_every_order(void)
{
    struct rng rng = rng_seeded();
    int most = omp_get_max_threads();
    struct rng *rngs = calloc((size_t)most, sizeof *rngs);
    CHECK(rngs);
    for (int i = 0; i < most; i++)
        rngs[i] = rng_split(&rng);
    for (size_t round = test_size(40, 4000); round > 0; round--) {
#pragma omp parallel num_threads(round % 4 ? most : 1 + (int)rng_below(&rng, (uint64_t)most))
        for (int phase = 0; phase < 3; phase++) {
            struct task root = {.rng = rng_split(&rngs[omp_get_thread_num()])};
            play(&root);
#pragma omp barrier
            root.has_ended = true;
            check_tree(&root);
            free_tree(&root);
        }
    }
    free(rngs);
}

int main(void)
{
    RUN(random_programs_keep_every_order);
    return 0;
}
