/* default_size.h: a pool whose size was left to Skua follows the process's CPUs and quota.
 *
 * There is no timer. Threads that pass by anyway count the CPUs again, at most once a second: a
 * worker between jobs or out of work, a loop on a pool of one thread, and whoever asks for the
 * number of participants.
 *
 * Z1  A program may size scratch space by skua_loop_participants() once, and index it in every
 *     later loop until it resizes the pool. So no participant's index reaches the least answer
 *     that has been given since then, however many CPUs are added.
 * Z2  A body may compare its index with a fresh answer. So the answer inside the pool does not
 *     fall when CPUs are taken away.
 */
#pragma once

#include "os/atomics.h"
#include "os/clock.h"

#include <skua/config.h>

struct workers;
struct sched;

/* Written under the scheduler's lock, but for the claim of a count. All accesses are relaxed: they
 * publish nothing, and a loop that relies on an answer happens after it. */
struct default_size {
    ATOMIC(int64_t) next_count; /* NEVER if the size is the program's own */
    ATOMIC(size_t) least_answer;
    ATOMIC(size_t) widest;
    ATOMIC(bool) has_answered;
    size_t stated_max; /* or SKUA_AUTO */
};

/* Set the sizes of a new pool. */
void default_size_init(struct workers *workers, const skua_config *config, unsigned cpus);

/* The program has chosen a size. Under the lock. */
void default_size_end(struct default_size *size);

/* Count the CPUs if that is due, and resize the pool to fit. No lock may be held. */
void default_size_follow(struct sched *sched);

/* The width, as told to a program that may size scratch space by it, unless `cap` is less. */
size_t default_size_answer(struct sched *sched, size_t cap);

/* How much of the width a loop may use (Z1). */
size_t default_size_for_loop(struct sched *sched);

/* Whether the program may have sized scratch space by the width. */
bool default_size_has_answered(struct sched *sched);
