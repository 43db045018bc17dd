/* algorithm_rig.h: what the tests of loops and algorithms share. */
#ifndef UNIT_ALGORITHM_RIG_H
#define UNIT_ALGORITHM_RIG_H

#include "support/rng.h"

#include <skua.h>

skua_pool *pool_of(size_t threads);
void pool_end(skua_pool *pool);

/* Call `trial` `rounds` times on a pool of each size in worker_counts. */
void on_every_pool(struct rng *rng, size_t rounds, void (*trial)(skua_pool *, struct rng *));

/* A number up to 2^bits, in which every magnitude is as likely as any other. */
size_t any_magnitude(struct rng *rng, unsigned bits);

/* Half of the time 0, which is the default of most options; otherwise any_magnitude(). */
size_t any_option(struct rng *rng, unsigned bits);

/* The start of a range of `count` items: 0, across 2^32, or as high as it can be. */
size_t any_begin(struct rng *rng, size_t count);

/* Zeroed memory, whatever the limit below. */
__attribute__((returns_nonnull)) void *zeroed(size_t count, size_t size);

/* Make the library's malloc() and aligned_alloc() refuse more than `bytes`. SIZE_MAX ends that. */
void limit_allocations(size_t bytes);
size_t refused_allocations(void);

/* Make them refuse one request in `odds` as well, whatever its size. 0 ends that. */
void refuse_allocations_at_random(size_t odds);

/* The most that one of them has been asked for since the last call. */
size_t take_largest_request(void);

/* So that the library takes every path that this processor can run. Returns an `enum vectors`. */
int limit_vectors_at_random(struct rng *rng);

#endif
