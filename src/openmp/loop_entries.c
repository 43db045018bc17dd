/* loop_entries.c: the entry points of the loop and sections constructs.
 *
 * They differ only in how they spell a request. The member knows what kind of loop it is in, so one
 * function serves as every _next.
 */
#include "openmp/abi.h"
#include "openmp/loop.h"
#include "openmp/region.h"

#define STATIC SCHEDULE_STATIC
#define DYNAMIC SCHEDULE_DYNAMIC
#define GUIDED SCHEDULE_GUIDED
#define RUNTIME SCHEDULE_RUNTIME
#define MONOTONIC SCHEDULE_MONOTONIC

/* --- Iterations --- */

/* The three ways in which a call gives them: its parameters, and the request's fields. */
#define LONG_PARAMETERS long start, long end, long step
#define LONG_FIELDS .iterations = signed_iterations(start, end, step)
#define ULL_PARAMETERS bool is_up, uint64_t start, uint64_t end, uint64_t step
#define ULL_FIELDS .iterations = unsigned_iterations(is_up, start, end, step)
#define NEST_PARAMETERS unsigned depth, const loop_value *counts
#define NEST_FIELDS .iterations = {0, 1, counts[0], counts[0]}, .depth = depth, .counts = counts

/* --- Starting --- */

#define START(name, FORM, kind, order)                                                         \
    EXPORTED bool name(FORM##_PARAMETERS, uint64_t chunk, loop_value *first, loop_value *stop) \
    {                                                                                          \
        struct loop_request request = {FORM##_FIELDS, .schedule = {kind, chunk},               \
                                       .ordering = (order)};                                   \
        return loop_start(&request, first, stop);                                              \
    }

#define RUNTIME_START(name, FORM, kind, order)                                                     \
    EXPORTED bool name(FORM##_PARAMETERS, loop_value *first, loop_value *stop)                     \
    {                                                                                              \
        struct loop_request request = {FORM##_FIELDS, .schedule = {kind, 0}, .ordering = (order)}; \
        return loop_start(&request, first, stop);                                                  \
    }

/* Here a runtime schedule is 0, or 4 if it is nonmonotonic. The compiler passes an int. */
static uint64_t general_kind(uint32_t kind)
{
    return (kind & ~MONOTONIC) == 0 ? kind | RUNTIME : kind;
}

#define GENERAL_START(name, FORM, order)                                                           \
    EXPORTED bool name(FORM##_PARAMETERS, long kind, uint64_t chunk, loop_value *first,            \
                       loop_value *stop, uintptr_t *reductions, void **memory)                     \
    {                                                                                              \
        struct loop_request request = {                                                            \
            FORM##_FIELDS, .schedule = {general_kind((uint32_t)kind), chunk}, .ordering = (order), \
            .reductions = reductions, .memory = memory};                                           \
        return loop_start(&request, first, stop);                                                  \
    }

#define MONOTONIC_STARTS(prefix, FORM, order)                               \
    START(prefix##_static_start, FORM, STATIC, order)                       \
    START(prefix##_dynamic_start, FORM, DYNAMIC | MONOTONIC, order)         \
    START(prefix##_guided_start, FORM, GUIDED | MONOTONIC, order)           \
    RUNTIME_START(prefix##_runtime_start, FORM, RUNTIME | MONOTONIC, order) \
    GENERAL_START(prefix##_start, FORM, order)

#define NONMONOTONIC_STARTS(prefix, FORM)                                        \
    START(prefix##_nonmonotonic_dynamic_start, FORM, DYNAMIC, UNORDERED)         \
    START(prefix##_nonmonotonic_guided_start, FORM, GUIDED, UNORDERED)           \
    RUNTIME_START(prefix##_nonmonotonic_runtime_start, FORM, RUNTIME, UNORDERED) \
    RUNTIME_START(prefix##_maybe_nonmonotonic_runtime_start, FORM, RUNTIME, UNORDERED)

MONOTONIC_STARTS(GOMP_loop, LONG, UNORDERED)
MONOTONIC_STARTS(GOMP_loop_ordered, LONG, ORDERED)
MONOTONIC_STARTS(GOMP_loop_doacross, NEST, DOACROSS)
MONOTONIC_STARTS(GOMP_loop_ull, ULL, UNORDERED)
MONOTONIC_STARTS(GOMP_loop_ull_ordered, ULL, ORDERED)
MONOTONIC_STARTS(GOMP_loop_ull_doacross, NEST, DOACROSS)
NONMONOTONIC_STARTS(GOMP_loop, LONG)
NONMONOTONIC_STARTS(GOMP_loop_ull, ULL)

/* --- Going on, and ending --- */

static bool next(loop_value *first, loop_value *stop)
{
    return loop_next(first, stop);
}

#define MONOTONIC_NEXTS(prefix)                  \
    EXPORTED_ALIAS(prefix##_static_next, next);  \
    EXPORTED_ALIAS(prefix##_dynamic_next, next); \
    EXPORTED_ALIAS(prefix##_guided_next, next);  \
    EXPORTED_ALIAS(prefix##_runtime_next, next)

#define NONMONOTONIC_NEXTS(prefix)                            \
    EXPORTED_ALIAS(prefix##_nonmonotonic_dynamic_next, next); \
    EXPORTED_ALIAS(prefix##_nonmonotonic_guided_next, next);  \
    EXPORTED_ALIAS(prefix##_nonmonotonic_runtime_next, next); \
    EXPORTED_ALIAS(prefix##_maybe_nonmonotonic_runtime_next, next)

MONOTONIC_NEXTS(GOMP_loop);
MONOTONIC_NEXTS(GOMP_loop_ordered);
MONOTONIC_NEXTS(GOMP_loop_ull);
MONOTONIC_NEXTS(GOMP_loop_ull_ordered);
NONMONOTONIC_NEXTS(GOMP_loop);
NONMONOTONIC_NEXTS(GOMP_loop_ull);

EXPORTED void GOMP_loop_end_nowait(void)
{
    loop_leave();
}

EXPORTED void GOMP_loop_end(void)
{
    region_barrier(loop_leave());
}

EXPORTED bool GOMP_loop_end_cancel(void)
{
    return region_barrier(loop_leave());
}

/* --- Regions that are one loop --- */

#define REGION_PARAMETERS void (*fn)(void *), void *data, unsigned num_threads
#define LOOP_REGION(flags, kind, chunk)                                          \
    loop_prepare_region(num_threads, flags, signed_iterations(start, end, step), \
                        (struct schedule){kind, chunk})

#define PARALLEL(name, kind)                                                               \
    EXPORTED void name(REGION_PARAMETERS, LONG_PARAMETERS, uint64_t chunk, unsigned flags) \
    {                                                                                      \
        region_run(LOOP_REGION(flags, kind, chunk), fn, data);                             \
    }

#define RUNTIME_PARALLEL(name, kind)                                       \
    EXPORTED void name(REGION_PARAMETERS, LONG_PARAMETERS, unsigned flags) \
    {                                                                      \
        region_run(LOOP_REGION(flags, kind, 0), fn, data);                 \
    }

PARALLEL(GOMP_parallel_loop_dynamic, DYNAMIC | MONOTONIC)
PARALLEL(GOMP_parallel_loop_guided, GUIDED | MONOTONIC)
PARALLEL(GOMP_parallel_loop_nonmonotonic_dynamic, DYNAMIC)
PARALLEL(GOMP_parallel_loop_nonmonotonic_guided, GUIDED)
RUNTIME_PARALLEL(GOMP_parallel_loop_runtime, RUNTIME | MONOTONIC)
RUNTIME_PARALLEL(GOMP_parallel_loop_nonmonotonic_runtime, RUNTIME)
RUNTIME_PARALLEL(GOMP_parallel_loop_maybe_nonmonotonic_runtime, RUNTIME)

/* The compiler calls it for schedule(auto), with an argument too few. So `flags` cannot be read. */
EXPORTED void GOMP_parallel_loop_static(REGION_PARAMETERS, LONG_PARAMETERS, uint64_t chunk)
{
    region_run(LOOP_REGION(0, STATIC, chunk), fn, data);
}

/* GCC before 4.9 calls the body itself, and then GOMP_parallel_end(). */
#define PARALLEL_START(name, kind)                                         \
    EXPORTED void name(REGION_PARAMETERS, LONG_PARAMETERS, uint64_t chunk) \
    {                                                                      \
        region_start(LOOP_REGION(0, kind, chunk), fn, data);               \
    }

PARALLEL_START(GOMP_parallel_loop_static_start, STATIC)
PARALLEL_START(GOMP_parallel_loop_dynamic_start, DYNAMIC | MONOTONIC)
PARALLEL_START(GOMP_parallel_loop_guided_start, GUIDED | MONOTONIC)

EXPORTED void GOMP_parallel_loop_runtime_start(REGION_PARAMETERS, LONG_PARAMETERS)
{
    region_start(LOOP_REGION(0, RUNTIME | MONOTONIC, 0), fn, data);
}

/* --- Sections are a loop over their numbers, which begin at 1. None is 0. --- */

static const struct schedule one_by_one = {DYNAMIC | MONOTONIC, 1};

static struct iterations sections(unsigned count)
{
    return (struct iterations){1, 1, count + UINT64_C(1), count};
}

/* A member that is alone gets them all at once. */
EXPORTED unsigned GOMP_sections_next(void)
{
    struct units *own = &this_member->workshares.sections;
    if (own->first == own->end && !loop_next_slowly(this_member, &own->first, &own->end))
        return 0;
    return (unsigned)own->first++;
}

EXPORTED unsigned GOMP_sections2_start(unsigned count, uintptr_t *reductions, void **memory)
{
    struct loop_request request = {sections(count), one_by_one, .reductions = reductions,
                                   .memory = memory};
    loop_start(&request, NULL, NULL);
    return GOMP_sections_next();
}

EXPORTED unsigned GOMP_sections_start(unsigned count)
{
    return GOMP_sections2_start(count, NULL, NULL);
}

EXPORTED_ALIAS(GOMP_sections_end, GOMP_loop_end);
EXPORTED_ALIAS(GOMP_sections_end_nowait, GOMP_loop_end_nowait);
EXPORTED_ALIAS(GOMP_sections_end_cancel, GOMP_loop_end_cancel);

EXPORTED void GOMP_parallel_sections(REGION_PARAMETERS, unsigned count, unsigned flags)
{
    region_run(loop_prepare_region(num_threads, flags, sections(count), one_by_one), fn, data);
}

EXPORTED void GOMP_parallel_sections_start(REGION_PARAMETERS, unsigned count)
{
    region_start(loop_prepare_region(num_threads, 0, sections(count), one_by_one), fn, data);
}
