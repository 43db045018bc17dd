/* loop_calls.c: random loops, through the calls that the compiler makes.
 *
 * Calling them directly shows each chunk, and allows bounds that no loop could run through.
 */
#include "harness.h"
#include "support/rng.h"
#include "support/sizes.h"

#include <limits.h>
#include <omp.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>

typedef unsigned long long ull;
__extension__ typedef __int128 wide;

bool GOMP_loop_start(long, long, long, long, long, long *, long *, void *, void *);
bool GOMP_loop_ull_start(bool, ull, ull, ull, long, ull, ull *, ull *, void *, void *);
bool GOMP_loop_runtime_next(long *, long *);
bool GOMP_loop_ull_runtime_next(ull *, ull *);
void GOMP_loop_end_nowait(void);
void GOMP_parallel_loop_static_start(void (*)(void *), void *, unsigned, long, long, long, long);
void GOMP_parallel_loop_dynamic_start(void (*)(void *), void *, unsigned, long, long, long, long);
void GOMP_parallel_loop_guided_start(void (*)(void *), void *, unsigned, long, long, long, long);
void GOMP_parallel_end(void);

enum {
    MOST_THREADS = 9,
    LOOPS_IN_FLIGHT = 20,
    MOST_CHUNKS = 3000,
    MOST_PIECES = 100 * MOST_CHUNKS
};

/* Iterations by their numbers, from 0. */
struct piece {
    ull first;
    ull end;
};

struct loop {
    bool is_unsigned;
    wide start, end, step;
    ull count;
    omp_sched_t kind;
    bool is_monotonic;
    ull chunk;
    ull slow_iteration;
    size_t piece_count;
    struct piece *pieces;
};

static struct piece pieces[LOOPS_IN_FLIGHT][MOST_PIECES];

static ull of_any_magnitude(struct rng *rng, ull most)
{
    ull value = rng_next(rng) >> rng_below(rng, 64);
    return most == ULLONG_MAX ? value : value % (most + 1);
}

static void choose_bounds(struct loop *loop, struct rng *rng)
{
    ull stride = 1 + (rng_below(rng, 2) ? 0 : of_any_magnitude(rng, LONG_MAX - 1));
    ull most = ULLONG_MAX / stride;
    most = rng_below(rng, 3) > 0 && most > MOST_CHUNKS ? MOST_CHUNKS : most;
    loop->count = rng_below(rng, 8) == 0 ? most : of_any_magnitude(rng, most);
    ull span = loop->count == 0 ? 0 : loop->count * stride - rng_below(rng, stride);
    ull margin = of_any_magnitude(rng, ULLONG_MAX - span);
    wide low = (loop->is_unsigned ? 0 : (wide)LONG_MIN) +
               (rng_below(rng, 2) ? margin : ULLONG_MAX - span - margin);
    bool is_up = rng_below(rng, 2);
    loop->start = is_up ? low : low + span;
    loop->end = is_up ? low + span : low;
    loop->step = is_up ? stride : -(wide)stride;
}

static struct loop random_loop(struct rng *rng)
{
    struct loop loop = {.is_unsigned = rng_below(rng, 2),
                        .kind = (omp_sched_t)(omp_sched_static + rng_below(rng, 3)),
                        .is_monotonic = rng_below(rng, 3) == 0};
    choose_bounds(&loop, rng);
    loop.chunk = loop.count / MOST_CHUNKS + 1;
    loop.chunk += rng_below(rng, 2) ? 0 : of_any_magnitude(rng, LONG_MAX - loop.chunk);
    if (loop.kind != omp_sched_dynamic && rng_below(rng, 2))
        loop.chunk = loop.kind == omp_sched_guided; /* the default */
    loop.slow_iteration = rng_below(rng, 8) == 0 ? rng_below(rng, loop.count | 1) : ULLONG_MAX;
    return loop;
}

static ull number_of(const struct loop *loop, wide value)
{
    if (value == loop->end)
        return loop->count;
    CHECK((value - loop->start) % loop->step == 0);
    return (ull)((value - loop->start) / loop->step);
}

static bool take(const struct loop *loop, bool starts, struct piece *piece)
{
    long kind = (long)loop->kind | (loop->is_monotonic ? (long)omp_sched_monotonic : 0);
    long first = 0;
    long end = 0;
    ull ull_first = 0;
    ull ull_end = 0;
    bool has_piece;
    if (!starts)
        has_piece = loop->is_unsigned ? GOMP_loop_ull_runtime_next(&ull_first, &ull_end)
                                      : GOMP_loop_runtime_next(&first, &end);
    else if (loop->is_unsigned)
        has_piece =
            GOMP_loop_ull_start(loop->step > 0, (ull)loop->start, (ull)loop->end, (ull)loop->step,
                                kind, loop->chunk, &ull_first, &ull_end, NULL, NULL);
    else
        has_piece = GOMP_loop_start((long)loop->start, (long)loop->end, (long)loop->step, kind,
                                    (long)loop->chunk, &first, &end, NULL, NULL);
    if (has_piece)
        *piece = (struct piece){number_of(loop, (wide)first + ull_first),
                                number_of(loop, (wide)end + ull_end)};
    return has_piece;
}

static void check_piece(const struct loop *loop, struct piece piece, struct piece previous)
{
    CHECK(piece.first < piece.end && piece.end <= loop->count);
    CHECK(previous.end < loop->count); /* lastprivate relies on it */
    CHECK(!loop->is_monotonic || piece.first >= previous.end);
    if (loop->chunk == 0 || omp_get_num_threads() == 1)
        return;
    CHECK(piece.first % loop->chunk == 0);
    CHECK(loop->kind == omp_sched_guided || piece.end - piece.first <= loop->chunk);
    if (loop->kind == omp_sched_static)
        CHECK(piece.first / loop->chunk % (ull)omp_get_num_threads() == (ull)omp_get_thread_num());
}

static void run_own_part(struct loop *loop, bool starts)
{
    struct piece previous = {0, 0};
    for (struct piece piece; take(loop, starts, &piece); previous = piece, starts = false) {
        check_piece(loop, piece, previous);
        size_t place = __atomic_fetch_add(&loop->piece_count, 1, __ATOMIC_RELAXED);
        CHECK(place < MOST_PIECES);
        loop->pieces[place] = piece;
        if (piece.first <= loop->slow_iteration && loop->slow_iteration < piece.end)
            sched_yield();
    }
    GOMP_loop_end_nowait();
}

static int by_first(const void *a, const void *b)
{
    ull left = ((const struct piece *)a)->first;
    ull right = ((const struct piece *)b)->first;
    return (left > right) - (left < right);
}

static void check_each_ran_once(struct loop *loop)
{
    qsort(loop->pieces, loop->piece_count, sizeof *loop->pieces, by_first);
    ull reached = 0;
    for (size_t i = 0; i < loop->piece_count; i++) {
        CHECK(loop->pieces[i].first == reached);
        reached = loop->pieces[i].end;
    }
    CHECK(reached == loop->count);
}

static void each_iteration_runs_once(void)
{
    struct rng rng = rng_seeded();
    int threads = 2;
    for (size_t round = test_size(150, 10000); round > 0; round--) {
        struct loop loops[LOOPS_IN_FLIGHT];
        size_t count = 1 + rng_below(&rng, LOOPS_IN_FLIGHT);
        for (size_t i = 0; i < count; i++) {
            loops[i] = random_loop(&rng);
            loops[i].pieces = pieces[i];
        }
        threads = rng_below(&rng, 3) > 0 ? threads : 1 + (int)rng_below(&rng, MOST_THREADS);
#pragma omp parallel num_threads(threads)
        for (size_t i = 0; i < count; i++)
            run_own_part(&loops[i], true);
        for (size_t i = 0; i < count; i++)
            check_each_ran_once(&loops[i]);
    }
}

static void go_on(void *loop)
{
    run_own_part(loop, false);
}

static void old_compilers_start_a_region_with_its_loop(void)
{
    __typeof__(&GOMP_parallel_loop_static_start) starts[] = {GOMP_parallel_loop_static_start,
                                                             GOMP_parallel_loop_dynamic_start,
                                                             GOMP_parallel_loop_guided_start};
    for (int i = 0; i < 3; i++) {
        struct loop loop = {false, 90, -10,
                            -3,    34, (omp_sched_t)(omp_sched_static + i),
                            true,  2,  .pieces = pieces[0]};
        starts[i](go_on, &loop, 3, 90, -10, -3, 2);
        go_on(&loop);
        GOMP_parallel_end();
        check_each_ran_once(&loop);
    }
}

int main(void)
{
    RUN(each_iteration_runs_once);
    RUN(old_compilers_start_a_region_with_its_loop);
}
