/* affinity_routines.c: the routines that tell of places, and of where a thread runs. */
#include "openmp/affinity_format.h"
#include "openmp/binding.h"
#include "openmp/routines.h"

#include <string.h>

/* --- Places --- */

int omp_get_proc_bind(void)
{
    return icvs_current()->bind;
}

int omp_get_num_places(void)
{
    settings_load();
    return (int)places.count;
}

int omp_get_place_num_procs(int place)
{
    bool exists = place >= 0 && place < omp_get_num_places();
    return exists ? (int)affinity_count(&places.cpus[place]) : 0;
}

void omp_get_place_proc_ids(int place, int *cpus)
{
    int count = omp_get_place_num_procs(place);
    for (int i = 0; i < count; i++)
        cpus[i] = (int)affinity_next(&places.cpus[place], i > 0 ? (unsigned)cpus[i - 1] + 1 : 0);
}

int omp_get_place_num(void)
{
    settings_load();
    return binding_place_of_caller();
}

int omp_get_partition_num_places(void)
{
    return (int)member_current()->binding.count;
}

void omp_get_partition_place_nums(int *numbers)
{
    struct member_binding binding = member_current()->binding;
    for (uint32_t i = 0; i < binding.count; i++)
        numbers[i] = (int)(binding.first + i);
}

/* --- Formats --- */

/* Copy what fits of `text`, and free it. Returns its length. */
static size_t hand_over(char *text, char *buffer, size_t size)
{
    size_t length = strlen(text);
    if (buffer)
        (void)snprintf(buffer, size, "%s", text);
    free(text);
    return length;
}

void omp_set_affinity_format(const char *format)
{
    settings_load();
    affinity_format_set(format);
}

size_t omp_get_affinity_format(char *buffer, size_t size)
{
    settings_load();
    return hand_over(affinity_format_copy(), buffer, size);
}

size_t omp_capture_affinity(char *buffer, size_t size, const char *format)
{
    return hand_over(affinity_describe(member_current(), format), buffer, size);
}

void omp_display_affinity(const char *format)
{
    affinity_display(member_current(), format);
}
