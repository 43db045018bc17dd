/* fork_join.c: operations that spawn, loop and visit. */
#include "stress.h"

#include "support/check.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

void join_halves(struct work work)
{
    struct work left = work_part(work, 0, 2);
    struct work right = work_part(work, 1, 2);
    skua_join(perform_task, &left, perform_task, &right);
}

struct child {
    skua_task task;
    struct work work;
};

static void finish_child(struct child *child)
{
    skua_sync(&child->task);
    check_written(child->work);
    free(child); /* at once, so that AddressSanitizer sees any later touch */
}

static struct child *start_child(struct work work)
{
    struct child *child = malloc(sizeof *child);
    CHECK(child);
    child->work = work;
    skua_spawn(&child->task, perform_task, &child->work);
    return child;
}

void spawn_and_sync_in_any_order(struct work work)
{
    size_t parts = random_parts(&work, rng_below(&work.rng, 8) == 0 ? 1500 : 6);
    struct child *unsynced[parts];
    size_t count = 0;
    size_t spawned = 0;
    while (spawned < parts || count > 0) {
        if (spawned < parts && (count == 0 || rng_below(&work.rng, 5) != 0)) {
            unsynced[count++] = start_child(work_part(work, spawned++, parts));
        } else {
            size_t pick = rng_below(&work.rng, count);
            finish_child(unsynced[pick]);
            unsynced[pick] = unsynced[--count];
        }
    }
}

SKUA_TASK(struct work, echo, (struct work, work))
{
    perform(work);
    return work;
}

/* Too large for a slot. */
struct halves {
    struct work left;
    struct work right;
    char padding[SKUA_TASK_BYTES / 2];
};

SKUA_TASK(struct halves, perform_left_and_swap, (struct halves, halves))
{
    perform(halves.left);
    return (struct halves){.left = halves.right, .right = halves.left};
}

void spawn_typed(struct work work)
{
    struct work left = work_part(work, 0, 2);
    struct work right = work_part(work, 1, 2);
    struct work result;
    if (rng_below(&work.rng, 2) == 0) {
        SKUA_SPAWN(task, echo, left);
        perform(right);
        result = SKUA_SYNC(task);
    } else {
        SKUA_SPAWN(task, perform_left_and_swap, (struct halves){.left = left, .right = right});
        perform(right);
        result = SKUA_SYNC(task).right;
    }
    CHECK(result.world == left.world && result.begin == left.begin && result.end == left.end);
}

/* Long enough for thieves to stop asking and take the tasks by force, and then to park. */
void spawn_and_fall_silent(struct work work)
{
    size_t parts = random_parts(&work, 4);
    struct child *children[parts];
    for (size_t i = 0; i < parts; i++)
        children[i] = start_child(work_part(work, i, parts));
    nanosleep(&(struct timespec){.tv_nsec = (long)rng_below(&work.rng, 200000)}, NULL);
    for (size_t i = parts; i-- > 0;)
        finish_child(children[i]);
}

struct split {
    struct work whole;
    size_t parts;
};

static void perform_parts(size_t begin, size_t end, void *arg)
{
    const struct split *split = arg;
    for (size_t i = begin; i < end; i++)
        perform(work_part(split->whole, i, split->parts));
}

void loop_over_parts(struct work work)
{
    skua_pool *pool = random_pool(&work);
    size_t parts = random_parts(&work, rng_below(&work.rng, 8) == 0 ? 2000 : 10);
    skua_for(pool, 0, parts, perform_parts, &(struct split){work, parts});
}

struct member {
    skua_group *group;
    struct work work;
};

/* Hands halves of its work to tasks that outlive it. */
static int spread(void *arg)
{
    struct member member = *(struct member *)arg;
    while (work_size(member.work) > 1 && rng_below(&member.work.rng, 3) != 0) {
        struct member other = {member.group, work_part(member.work, 1, 2)};
        skua_group_spawn(member.group, spread, &other, sizeof other);
        member.work = work_part(member.work, 0, 2);
    }
    perform(member.work);
    return 0;
}

void spawn_into_a_group(struct work work)
{
    skua_group *group = NULL;
    CHECK(skua_group_create(&group, random_pool(&work), NULL) == SKUA_OK);
    size_t parts = random_parts(&work, 4);
    for (size_t i = 0; i < parts; i++) {
        struct member member = {group, work_part(work, i, parts)};
        skua_group_spawn(group, spread, &member, sizeof member);
    }
    CHECK(skua_group_wait(group, NULL) == SKUA_OK);
    check_written(work);
    skua_group_destroy(group);
}

void visit_a_pool(struct work work)
{
    skua_pool *pool = random_pool(&work);
    skua_run(pool, perform_task, &work);
}

static void *perform_on_thread(void *work)
{
    perform_task(work);
    return NULL;
}

/* The new thread is in no pool, so its spawns go to the default one. */
void visit_from_a_new_thread(struct work work)
{
    struct work left = work_part(work, 0, 2);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, perform_on_thread, &left) == 0);
    perform(work_part(work, 1, 2));
    CHECK(pthread_join(thread, NULL) == 0);
}
