/* skua_typed.c: Skua's typed loops. Their bodies are inlined, so they stand in for the kernels, and
 * are compiled as those are. */
#include "contestants/skua_pool.h"
#include "contestants/skua_typed_gradient.h"
#include "workloads/selection_kernels.h"

SKUA_SUM(uint32_t, sum_items, i, (const uint32_t *, in))
{
    return in[i];
}

static uint32_t reduce(const uint32_t *in, size_t count)
{
    return sum_items(pool, 0, count, in);
}

SKUA_PREDICATE(uint32_t, kept, item, (void))
{
    return is_kept(item);
}

static size_t filter(const uint32_t *in, size_t count, uint32_t *out)
{
    return kept_filter(pool, in, count, out);
}

SKUA_FIND(first_equal, i, (const uint32_t *, in)(uint32_t, wanted))
{
    return in[i] == wanted;
}

static size_t find(const uint32_t *in, size_t count, uint32_t wanted)
{
    return first_equal(pool, 0, count, in, wanted);
}

SKUA_ACCUMULATE(uint32_t, count_items, counts, i, (const uint32_t *, in))
{
    counts[bin_of(in[i])]++;
}

static void histogram(const uint32_t *in, size_t count, uint32_t *counts)
{
    count_items(pool, 0, count, counts, BINS, in);
}

static double start_gradient(const struct gradient *gradient)
{
    return typed_gradient_start(pool, gradient);
}

static double step_gradient(const struct gradient *gradient, double residual)
{
    return typed_gradient_step(pool, gradient, residual);
}

struct contestant this_contestant(void)
{
    struct contestant typed = with_pool();
    typed.reduce = reduce;
    typed.filter = filter;
    typed.find = find;
    typed.histogram = histogram;
    typed.gradient_start = start_gradient;
    typed.gradient_step = step_gradient;
    return typed;
}
