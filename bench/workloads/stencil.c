/* stencil.c: heat spreading over a small grid, in many short steps that each need the last.
 * The value is the time of one step. */
#include "harness/support.h"
#include "harness/workload.h"
#include "workloads/kernels.h"
#include "workloads/keys.h"

#include <stdlib.h>

enum {
    CELLS = GRID_SIDE * GRID_SIDE,
    STEPS = 100,
    QUICK_STEPS = 4
};

struct simulation {
    void (*loop)(size_t count, range_fn *body, void *arg);
    unsigned steps;
    float *grids; /* the start, and two that take turns */
    const float *result;
};

static void loop_serially(size_t count, range_fn *body, void *arg)
{
    body(0, count, arg);
}

/* Always from the same start, so that one serial run checks any number of these. */
static void simulate(void *arg)
{
    struct simulation *simulation = arg;
    const float *from = simulation->grids;
    for (size_t step = 0; step < simulation->steps; step++) {
        struct grids grids = {from, simulation->grids + (1 + step % 2) * CELLS};
        simulation->loop(GRID_SIDE - 2, relax_rows, &grids);
        from = grids.to;
    }
    simulation->result = from;
}

static float *make_grids(void)
{
    float *grids = allocate(3 * CELLS, sizeof *grids);
    for (uint32_t i = 0; i < 3 * CELLS; i++)
        grids[i] = (float)random_key(i % CELLS);
    return grids;
}

static struct sample measure(const struct contestant *contestant, const struct trial *trial,
                             const void *params)
{
    (void)params;
    unsigned steps = trial->quick ? QUICK_STEPS : STEPS;
    struct simulation serial = {loop_serially, steps, make_grids(), NULL};
    simulate(&serial);

    struct simulation timed = {contestant->loop, steps, make_grids(), NULL};
    struct sample sample = time_steps(trial, simulate, &timed, steps * MICROSECOND);
    for (size_t i = 0; i < CELLS; i++)
        if (timed.result[i] != serial.result[i])
            fail("cell %zu is %.9g, but serial code gives %.9g", i, timed.result[i],
                 serial.result[i]);
    free(serial.grids);
    free(timed.grids);
    return sample;
}

static const struct method step_time = {.unit = "us", .suits = runs_loops, .measure = measure};

const struct workload stencil_workloads[] = {
    {"stencil", FAMILY_LOOP, "one step of a five-point stencil on 256 x 256 floats", &step_time,
     NULL},
    {0},
};
