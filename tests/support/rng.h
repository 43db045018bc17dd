/* rng.h: random numbers that can be had again. A generator belongs to one thread at a time. */
#ifndef SUPPORT_RNG_H
#define SUPPORT_RNG_H

#include <stdint.h>

struct rng {
    unsigned short state[3];
};

/* A generator with a new seed, or the one in SKUA_TEST_SEED. Prints the seed, and the name of the
 * calling function, on standard error. */
#define rng_seeded() rng_seeded_for(__func__)

struct rng rng_seeded_for(const char *user);

/* A generator for another thread, whose numbers follow from the parent's seed. */
struct rng rng_split(struct rng *parent);

uint64_t rng_next(struct rng *rng);

/* A number in [0, bound). `bound` must not be 0. */
uint64_t rng_below(struct rng *rng, uint64_t bound);

#endif
