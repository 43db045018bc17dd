/* solvers.c: many short loops and sums over the same grid, each of which needs the last. */
#include "harness/support.h"
#include "harness/workload.h"
#include "workloads/solver_kernels.h"

#include <inttypes.h>
#include <math.h>
#include <stdalign.h>
#include <stdlib.h>

enum {
    QUICK_MAX_SIDE = 200,
    /* The smallest grid is still far from converged, so rounding does not decide the residual. */
    STEPS_PER_SOLVE = 40
};

/* Sums differ in their rounding. One unknown left out of 10^7 makes a larger difference. */
#define TOLERANCE 1e-9

static size_t side_for(const struct trial *trial, const void *params)
{
    size_t side = *(const size_t *)params;
    return trial->quick && side > QUICK_MAX_SIDE ? QUICK_MAX_SIDE : side;
}

/* --- Iterating, and checking against serial code --- */

struct solver {
    const struct contestant *contestant;
    void (*start)(struct solver *solver);
    void (*step)(struct solver *solver);
    void *grid;
    unsigned steps;         /* of this solve */
    double residual;        /* squared, after the last step */
    double residuals_total; /* of this solve, so that the check sees every sum */
};

static void advance(void *arg)
{
    struct solver *solver = arg;
    if (solver->steps % STEPS_PER_SOLVE == 0) {
        solver->steps = 0;
        solver->residuals_total = 0;
        solver->start(solver);
    }
    solver->step(solver);
    solver->steps++;
    solver->residuals_total += solver->residual;
}

static void loop_serially(size_t count, range_fn *body, void *arg)
{
    body(0, count, arg);
}

static double sum_serially(size_t count, sum_fn *body, void *arg)
{
    return body(0, count, arg);
}

static void check_near(const char *what, double value, double expected)
{
    if (!(fabs(value - expected) <= TOLERANCE * expected))
        fail("%s is %.17g, but serial code gives %.17g", what, value, expected);
}

static struct sample time_solver(const struct trial *trial, struct solver solver)
{
    struct solver timed = solver;
    advance(&timed); /* so that a batch of one step does not pay for a start */
    struct sample sample = time_steps(trial, advance, &timed, MICROSECOND);

    static const struct contestant serial = {.loop = loop_serially, .sum = sum_serially};
    solver.contestant = &serial;
    while (solver.steps < timed.steps)
        advance(&solver);
    check_near("the last residual", timed.residual, solver.residual);
    check_near("the total of the residuals", timed.residuals_total, solver.residuals_total);
    return sample;
}

/* --- Conjugate gradient --- */

static void start_gradient(struct solver *solver)
{
    const struct contestant *contestant = solver->contestant;
    struct gradient *g = solver->grid;
    solver->residual = contestant->gradient_start
                           ? contestant->gradient_start(g)
                           : contestant->sum(g->side * g->side, gradient_start, g);
}

static void step_gradient(struct solver *solver)
{
    const struct contestant *contestant = solver->contestant;
    struct gradient *g = solver->grid;
    size_t unknowns = g->side * g->side;
    double before = solver->residual;
    if (contestant->gradient_step) {
        solver->residual = contestant->gradient_step(g, before);
        return;
    }
    g->alpha = before / contestant->sum(unknowns, gradient_apply, g);
    solver->residual = contestant->sum(unknowns, gradient_move, g);
    g->beta = solver->residual / before;
    contestant->loop(unknowns, gradient_turn, g);
}

static struct sample measure_gradient(const struct contestant *contestant,
                                      const struct trial *trial, const void *params)
{
    size_t side = side_for(trial, params);
    size_t line = CACHE_LINE / sizeof(double);
    size_t margin = (side / line + 1) * line;
    size_t stride = (side * side / line + 1) * line + margin;
    double *vectors = allocate(4 * stride, sizeof *vectors);
    alignas(CACHE_LINE) struct gradient gradient = {.side = side,
                                                    .x = vectors,
                                                    .p = vectors + stride,
                                                    .r = vectors + 2 * stride,
                                                    .q = vectors + 3 * stride};
    struct sample sample = time_solver(
        trial, (struct solver){contestant, start_gradient, step_gradient, .grid = &gradient});
    free(vectors);
    return sample;
}

/* --- Jacobi's method --- */

static void start_jacobi(struct solver *solver)
{
    struct jacobi *jacobi = solver->grid;
    solver->contestant->loop(jacobi->side, jacobi_start, jacobi);
}

static void step_jacobi(struct solver *solver)
{
    struct jacobi *jacobi = solver->grid;
    solver->residual = solver->contestant->sum(jacobi->side, jacobi_sweep, jacobi);
    *jacobi = (struct jacobi){jacobi->side, .from = jacobi->to, .to = jacobi->from};
}

static struct sample measure_jacobi(const struct contestant *contestant, const struct trial *trial,
                                    const void *params)
{
    size_t side = side_for(trial, params);
    size_t cells = (side + 2) * (side + 2);
    float *grids = allocate(2 * cells, sizeof *grids);
    alignas(CACHE_LINE) struct jacobi jacobi = {side, grids, grids + cells};
    struct sample sample =
        time_solver(trial, (struct solver){contestant, start_jacobi, step_jacobi, .grid = &jacobi});
    free(grids);
    return sample;
}

/* --- Breadth-first search, from the middle of the grid --- */

struct searcher {
    const struct contestant *contestant;
    uint32_t side;
    uint32_t *queue; /* the levels, one after another */
    alignas(CACHE_LINE) struct search search;
    alignas(CACHE_LINE) atomic_size_t next_count;
};

static uint32_t middle(const struct searcher *searcher)
{
    return searcher->side / 2 + 1;
}

static void search_grid(void *arg)
{
    struct searcher *searcher = arg;
    struct search *search = &searcher->search;
    search->first_level = ++search->next_level;
    search->next = searcher->queue;
    search->next[0] = middle(searcher) * (search->width + 1);
    search->marks[search->next[0]] = search->first_level;
    for (size_t count = 1; count > 0; count = atomic_exchange(&searcher->next_count, 0)) {
        search->frontier = search->next;
        search->next += count;
        search->next_level++;
        searcher->contestant->loop(count, search_expand, search);
    }
    size_t reached = (size_t)(search->next - searcher->queue);
    if (reached != (size_t)searcher->side * searcher->side)
        fail("the search reached %zu cells of %" PRIu32 " squared", reached, searcher->side);
}

static uint32_t distance(uint32_t a, uint32_t b)
{
    return a > b ? a - b : b - a;
}

static void check_levels(const struct searcher *searcher)
{
    const struct search *search = &searcher->search;
    for (uint32_t row = 1; row <= searcher->side; row++) {
        for (uint32_t column = 1; column <= searcher->side; column++) {
            uint32_t level = search->marks[row * search->width + column] - search->first_level;
            if (level != distance(row, middle(searcher)) + distance(column, middle(searcher)))
                fail("cell %" PRIu32 ", %" PRIu32 " is at level %" PRIu32, row, column, level);
        }
    }
}

static struct sample measure_search(const struct contestant *contestant, const struct trial *trial,
                                    const void *params)
{
    uint32_t side = (uint32_t)side_for(trial, params);
    size_t width = side + 2;
    _Atomic uint32_t *marks = allocate(width * width, sizeof *marks);
    for (size_t i = 0; i < width; i++)
        marks[i] = marks[(width - 1) * width + i] = marks[i * width] =
            marks[i * width + width - 1] = UINT32_MAX;
    struct searcher searcher = {
        contestant, side, allocate(width * width, sizeof(uint32_t)),
        .search = {(uint32_t)width, marks, .next_count = &searcher.next_count}};

    int64_t levels = side / 2 * 2 + 1;
    struct sample sample = time_steps(trial, search_grid, &searcher, levels * MICROSECOND);
    check_levels(&searcher);
    free(searcher.queue);
    free((void *)marks);
    return sample;
}

static bool runs_sums(const struct contestant *contestant)
{
    return contestant->sum != NULL;
}

static bool runs_gradient(const struct contestant *contestant)
{
    return runs_sums(contestant) || contestant->gradient_step != NULL;
}

static const struct method cg = {.unit = "us", .suits = runs_gradient, .measure = measure_gradient};
static const struct method jacobi = {.unit = "us", .suits = runs_sums, .measure = measure_jacobi};
static const struct method search = {.unit = "us", .suits = runs_loops, .measure = measure_search};

#define SOLVER(method, text, cells, side)                                                    \
    {                                                                                        \
#method "-" cells, FAMILY_SOLVER, text " on " #side " x " #side " cells", &(method), \
            &(const size_t)                                                                  \
        {                                                                                    \
            side                                                                             \
        }                                                                                    \
    }
#define SOLVERS(method, text)                                                 \
    SOLVER(method, text, "1k", 32), SOLVER(method, text, "2k", 48),           \
        SOLVER(method, text, "6k", 80), SOLVER(method, text, "16k", 128),     \
        SOLVER(method, text, "40k", 200), SOLVER(method, text, "66k", 256),   \
        SOLVER(method, text, "160k", 400), SOLVER(method, text, "360k", 600), \
        SOLVER(method, text, "810k", 900), SOLVER(method, text, "2m", 1400),  \
        SOLVER(method, text, "4m", 2100), SOLVER(method, text, "10m", 3162)

const struct workload solver_workloads[] = {
    SOLVERS(cg, "a step of conjugate gradient"),
    SOLVERS(jacobi, "a five-point stencil with its residual"),
    SOLVERS(search, "a level of a breadth-first search"),
    {0},
};
