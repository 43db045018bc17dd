/* fortran.c: the routines as gfortran calls them. The locks' are in locks.c.
 *
 * A name ends in an underscore, and arguments come by reference. The _8_ forms take integers and
 * logicals of 8 bytes. A string has no terminator: its length follows the other arguments.
 */
#include "openmp/fatal.h"
#include "openmp/routines.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static int narrowed(int64_t number)
{
    if (number < INT_MIN)
        return INT_MIN;
    return number > INT_MAX ? INT_MAX : (int)number;
}

/* Make the `count` ints at the start of an array into its elements. */
static void widen(int64_t *array, int count)
{
    for (int i = count - 1; i >= 0; i--) {
        int number;
        memcpy(&number, (char *)array + (size_t)i * sizeof number, sizeof number);
        array[i] = number;
    }
}

/* --- The usual shapes --- */

#define GETS(name)                            \
    EXPORTED __typeof__(name()) name##_(void) \
    {                                         \
        return name();                        \
    }

/* `give` is `return`, or nothing. NOLINTBEGIN(bugprone-macro-parentheses) */
#define TAKES_INTEGER(name, give)                                 \
    EXPORTED __typeof__(name(0)) name##_(const int32_t *number)   \
    {                                                             \
        give name(*number);                                       \
    }                                                             \
    EXPORTED __typeof__(name(0)) name##_8_(const int64_t *number) \
    {                                                             \
        give name(narrowed(*number));                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define SETS(name) TAKES_INTEGER(name, )
#define LOOKS_UP(name) TAKES_INTEGER(name, return )

/* clang-format off */
GETS(omp_get_active_level)      GETS(omp_get_cancellation)      GETS(omp_get_default_allocator)
GETS(omp_get_default_device)    GETS(omp_get_device_num)        GETS(omp_get_dynamic)
GETS(omp_get_initial_device)    GETS(omp_get_level)             GETS(omp_get_max_active_levels)
GETS(omp_get_max_task_priority) GETS(omp_get_max_teams)         GETS(omp_get_max_threads)
GETS(omp_get_nested)            GETS(omp_get_num_devices)       GETS(omp_get_num_places)
GETS(omp_get_num_procs)         GETS(omp_get_num_teams)         GETS(omp_get_num_threads)
GETS(omp_get_place_num)         GETS(omp_get_proc_bind)         GETS(omp_get_partition_num_places)
GETS(omp_get_team_num)          GETS(omp_get_thread_limit)      GETS(omp_get_teams_thread_limit)
GETS(omp_get_thread_num)        GETS(omp_get_wtick)             GETS(omp_get_wtime)
GETS(omp_in_parallel)           GETS(omp_is_initial_device)     GETS(omp_get_supported_active_levels)
GETS(omp_in_explicit_task)      GETS(omp_in_final)

SETS(omp_display_env)           SETS(omp_set_default_device)    SETS(omp_set_dynamic)
SETS(omp_set_max_active_levels) SETS(omp_set_nested)            SETS(omp_set_num_teams)
SETS(omp_set_num_threads)       SETS(omp_set_teams_thread_limit)

LOOKS_UP(omp_get_ancestor_thread_num) LOOKS_UP(omp_get_place_num_procs) LOOKS_UP(omp_get_team_size)

/* --- The others --- */

/* Its argument comes by value. */
EXPORTED void omp_fulfill_event_(uintptr_t event)
/* clang-format on */
{
    omp_fulfill_event(event);
}

EXPORTED void omp_set_schedule_(const uint32_t *schedule, const int32_t *chunk)
{
    omp_set_schedule(*schedule, *chunk);
}

EXPORTED void omp_set_schedule_8_(const uint32_t *schedule, const int64_t *chunk)
{
    omp_set_schedule(*schedule, narrowed(*chunk));
}

/* Fortran's omp_lib has no name for the monotonic bit, so it is left out. */
EXPORTED void omp_get_schedule_(uint32_t *schedule, int32_t *chunk)
{
    omp_get_schedule(schedule, chunk);
    *schedule &= INT32_MAX;
}

EXPORTED void omp_get_schedule_8_(uint32_t *schedule, int64_t *chunk)
{
    int32_t narrow;
    omp_get_schedule_(schedule, &narrow);
    *chunk = narrow;
}

EXPORTED void omp_get_place_proc_ids_(const int32_t *place, int32_t *cpus)
{
    omp_get_place_proc_ids(*place, cpus);
}

EXPORTED void omp_get_place_proc_ids_8_(const int64_t *place, int64_t *cpus)
{
    omp_get_place_proc_ids(narrowed(*place), (int *)cpus);
    widen(cpus, omp_get_place_num_procs_8_(place));
}

EXPORTED void omp_get_partition_place_nums_(int32_t *numbers)
{
    omp_get_partition_place_nums(numbers);
}

EXPORTED void omp_get_partition_place_nums_8_(int64_t *numbers)
{
    omp_get_partition_place_nums((int *)numbers);
    widen(numbers, omp_get_partition_num_places());
}

EXPORTED int omp_pause_resource_(const int32_t *kind, const int32_t *device)
{
    return omp_pause_resource(*kind, *device);
}

EXPORTED int omp_pause_resource_all_(const int32_t *kind)
{
    return omp_pause_resource_all(*kind);
}

EXPORTED uintptr_t omp_init_allocator_(const uintptr_t *memspace, const int32_t *count,
                                       const struct allocator_trait *traits)
{
    return omp_init_allocator(*memspace, *count, traits);
}

EXPORTED uintptr_t omp_init_allocator_8_(const uintptr_t *memspace, const int64_t *count,
                                         const struct allocator_trait *traits)
{
    return omp_init_allocator(*memspace, narrowed(*count), traits);
}

EXPORTED void omp_destroy_allocator_(const uintptr_t *handle)
{
    omp_destroy_allocator(*handle);
}

EXPORTED void omp_set_default_allocator_(const uintptr_t *handle)
{
    omp_set_default_allocator(*handle);
}

/* --- Strings --- */

/* To be freed. */
static char *terminated(const char *text, size_t length)
{
    char *copy = lines_or_die(length + 1, 1);
    return length > 0 ? memcpy(copy, text, length) : copy;
}

/* Copy what fits of a text of `length`, pad it with blanks, and free it. Returns the length. */
static int hand_over(char *text, size_t length, char *buffer, size_t size)
{
    memset(buffer, ' ', size);
    memcpy(buffer, text, length < size ? length : size);
    free(text);
    return narrowed((int64_t)length);
}

EXPORTED void omp_set_affinity_format_(const char *format, size_t length)
{
    char *copy = terminated(format, length);
    omp_set_affinity_format(copy);
    free(copy);
}

EXPORTED void omp_display_affinity_(const char *format, size_t length)
{
    char *copy = terminated(format, length);
    omp_display_affinity(copy);
    free(copy);
}

EXPORTED int omp_get_affinity_format_(char *buffer, size_t size)
{
    char *text = lines_or_die(size + 1, 1);
    return hand_over(text, omp_get_affinity_format(text, size + 1), buffer, size);
}

EXPORTED int omp_capture_affinity_(char *buffer, const char *format, size_t size, size_t length)
{
    char *copy = terminated(format, length);
    char *text = lines_or_die(size + 1, 1);
    size_t whole = omp_capture_affinity(text, size + 1, copy);
    free(copy);
    return hand_over(text, whole, buffer, size);
}
