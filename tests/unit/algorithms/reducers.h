/* reducers.h: operations for the tests of reduce and scan. */
#ifndef UNIT_REDUCERS_H
#define UNIT_REDUCERS_H

#include "algorithm_rig.h"

/* The function x * scale + shift. Composing these is associative, and does not commute. */
struct affine {
    uint64_t scale;
    uint64_t shift;
};

#define AFFINE_IDENTITY ((struct affine){1, 0})

static inline struct affine affine_item(size_t index)
{
    uint64_t mixed = index * UINT64_C(0x9e3779b97f4a7c15);
    return (struct affine){mixed | 1, mixed >> 29};
}

static inline struct affine affine_then(struct affine first, struct affine second)
{
    return (struct affine){first.scale * second.scale, first.shift * second.scale + second.shift};
}

static inline bool affine_equal(struct affine a, struct affine b)
{
    return a.scale == b.scale && a.shift == b.shift;
}

static inline void combine_affine(void *value, const void *next, void *arg)
{
    (void)arg;
    *(struct affine *)value = affine_then(*(struct affine *)value, *(const struct affine *)next);
}

static inline void fold_doubles(size_t begin, size_t end, void *sum, void *terms)
{
    for (size_t i = begin; i < end; i++)
        *(double *)sum += ((const double *)terms)[i];
}

static inline void combine_doubles(void *sum, const void *next, void *terms)
{
    (void)terms;
    *(double *)sum += *(const double *)next;
}

static const skua_reducer sum_of_doubles = {sizeof(double), &(const double){0}, fold_doubles,
                                            combine_doubles};

/* Of many magnitudes, so that almost any change in the order of additions changes the sum. */
static inline double *any_doubles(struct rng *rng, size_t count)
{
    double *terms = zeroed(count, sizeof *terms);
    for (size_t i = 0; i < count; i++)
        terms[i] = (double)(int64_t)rng_next(rng) / (double)(any_magnitude(rng, 20) + 1);
    return terms;
}

static inline skua_reduce_options any_reduce_options(struct rng *rng)
{
    skua_reduce_options options = SKUA_REDUCE_OPTIONS_INIT;
    options.block = rng_below(rng, 20) ? any_option(rng, 10) : SIZE_MAX;
    options.max_participants = any_option(rng, 3);
    return options;
}

#endif
