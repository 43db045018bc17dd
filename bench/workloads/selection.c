/* selection.c: filter, find-first and histogram, of 32-bit integers. */
#include "harness/support.h"
#include "harness/workload.h"
#include "workloads/selection_kernels.h"

#include <stdlib.h>
#include <string.h>

enum {
    QUICK_MAX_ITEMS = 100003,
    SEARCHES = 8 /* in a step, for items that are spread evenly */
};

struct selection {
    const struct contestant *contestant;
    size_t count;
    uint32_t *in;
    uint32_t *out;
    size_t kept;
};

/* Each step can be undone, so the items are distinct. */
static struct selection prepare(const struct contestant *contestant, const struct trial *trial,
                                const void *params)
{
    size_t count = *(const size_t *)params;
    if (trial->quick && count > QUICK_MAX_ITEMS)
        count = QUICK_MAX_ITEMS;
    uint32_t *in = allocate(count, sizeof *in);
    for (size_t i = 0; i < count; i++) {
        uint32_t mixed = (uint32_t)i * 2654435761U;
        mixed = (mixed ^ mixed >> 15) * 2246822519U;
        in[i] = mixed ^ mixed >> 16;
    }
    return (struct selection){contestant, count, in, NULL, 0};
}

static void filter_once(void *arg)
{
    struct selection *selection = arg;
    selection->kept =
        selection->contestant->filter(selection->in, selection->count, selection->out);
}

static struct sample measure_filter(const struct contestant *contestant, const struct trial *trial,
                                    const void *params)
{
    struct selection selection = prepare(contestant, trial, params);
    selection.out = allocate(selection.count, sizeof *selection.out);
    struct sample sample = time_steps(trial, filter_once, &selection, MICROSECOND);
    size_t kept = 0;
    for (size_t i = 0; i < selection.count; i++)
        if (is_kept(selection.in[i]) && selection.out[kept++] != selection.in[i])
            fail("item %zu is not in its place", i);
    if (selection.kept != kept)
        fail("%zu items were kept, not %zu", selection.kept, kept);
    free(selection.in);
    free(selection.out);
    return sample;
}

static void find_each(void *arg)
{
    const struct selection *selection = arg;
    for (size_t search = 0; search < SEARCHES; search++) {
        size_t place = selection->count * (2 * search + 1) / SEARCHES / 2;
        size_t found =
            selection->contestant->find(selection->in, selection->count, selection->in[place]);
        if (found != place)
            fail("item %zu was found at %zu", place, found);
    }
}

static struct sample measure_find(const struct contestant *contestant, const struct trial *trial,
                                  const void *params)
{
    struct selection selection = prepare(contestant, trial, params);
    struct sample sample = time_steps(trial, find_each, &selection, SEARCHES * MICROSECOND);
    free(selection.in);
    return sample;
}

static void count_once(void *arg)
{
    const struct selection *selection = arg;
    memset(selection->out, 0, BINS * sizeof *selection->out);
    selection->contestant->histogram(selection->in, selection->count, selection->out);
}

static struct sample measure_histogram(const struct contestant *contestant,
                                       const struct trial *trial, const void *params)
{
    struct selection selection = prepare(contestant, trial, params);
    selection.out = allocate(BINS, sizeof *selection.out);
    struct sample sample = time_steps(trial, count_once, &selection, MICROSECOND);
    uint32_t expected[BINS] = {0};
    count_bins(0, selection.count, selection.in, expected);
    if (memcmp(selection.out, expected, sizeof expected) != 0)
        fail("the histogram is not that of serial code");
    free(selection.in);
    free(selection.out);
    return sample;
}

static bool selects(const struct contestant *contestant)
{
    return contestant->filter != NULL;
}

static const struct method filter = {.unit = "us", .suits = selects, .measure = measure_filter};
static const struct method find = {.unit = "us", .suits = selects, .measure = measure_find};
static const struct method histogram = {
    .unit = "us", .suits = selects, .measure = measure_histogram};

/* clang-format off */
#define SIZE(method, text, power) \
    {#method "-1e" #power, FAMILY_ALGORITHM, text " 10^" #power " integers", &(method), \
     &(const size_t){(size_t)1e##power}}
/* clang-format on */
#define SIZES(method, text)                                                                     \
    SIZE(method, text, 3), SIZE(method, text, 4), SIZE(method, text, 5), SIZE(method, text, 6), \
        SIZE(method, text, 7), SIZE(method, text, 8)

const struct workload selection_workloads[] = {
    SIZES(filter, "keeping a random half of"),
    SIZES(find, "the place of one of"),
    SIZES(histogram, "256 bins for"),
    {0},
};
