/* stress.h: a random program, made of operations that split a piece of work and hand it on.
 *
 * The work is a range of cells. Each must be written exactly once, and is read by every operation
 * above it, all with plain accesses: a missing ordering in the library is a race that
 * ThreadSanitizer reports. The seed fixes the program, though not its schedule.
 *
 * To add a kind of operation, write a function that passes each cell of its work to perform()
 * exactly once, in parts, and waits for them all. Then list it in operations.c.
 */
#ifndef STRESS_STRESS_H
#define STRESS_STRESS_H

#include "support/rng.h"

#include <skua.h>
#include <stdatomic.h>

enum {
    POOLS = 2
};

/* What one round shares. */
struct world {
    skua_pool *pools[POOLS];
    unsigned *cells;
};

/* Small enough to be the argument of a typed task. */
struct work {
    const struct world *world;
    uint32_t begin;
    uint32_t end;
    struct rng rng;
};

static inline uint32_t work_size(struct work work)
{
    return work.end - work.begin;
}

/* Part `index` of `parts`, with random numbers of its own. `parts` is at most the size. */
struct work work_part(struct work whole, size_t index, size_t parts);

/* Write every cell of `work` through a random operation, and check them afterwards. */
void perform(struct work work);

/* perform() as a task. Its argument is a struct work. */
void perform_task(void *work);

/* One of the world's pools, or NULL. */
skua_pool *random_pool(struct work *work);

/* From 2 to `most`, and at most the size. */
size_t random_parts(struct work *work, size_t most);

/* --- Operations. Each is given at least two cells. --- */

void join_halves(struct work work);
void spawn_and_sync_in_any_order(struct work work);
void spawn_typed(struct work work);
void spawn_and_fall_silent(struct work work);
void loop_over_parts(struct work work);
void spawn_into_a_group(struct work work);
void accumulate_parts(struct work work);
void find_among_parts(struct work work);
void partition_parts(struct work work);
void visit_a_pool(struct work work);
void visit_from_a_new_thread(struct work work);
void submit_and_get(struct work work);
void resize_a_pool(struct work work);
void use_a_pool_of_its_own(struct work work);

/* --- Pools and jobs --- */

/* A pool of up to `workers` threads, with the rest of its config picked at random. */
skua_pool *open_random_pool(struct rng *rng, size_t workers);

struct job {
    struct work work;
    atomic_bool is_done;
};

/* Submit perform(work), or do it here if the pool is full. `job` must last until it is done. */
void submit_or_perform(skua_pool *pool, struct job *job, struct work work);

/* Each cell of `work` must have been written once. */
void check_written(struct work work);

#endif
