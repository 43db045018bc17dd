/* routines.h: the routines of <omp.h> that have twins in Fortran, or callers in this library.
 *
 * That header is the compiler's, and clang's differs from gcc's. Here its enumerations are integers
 * of their size.
 */
#pragma once

#include "openmp/abi.h"

#include <stddef.h>
#include <stdint.h>

/* omp_alloctrait_t */
struct allocator_trait {
    int key;
    uintptr_t value;
};

EXPORTED int omp_get_thread_num(void);
EXPORTED int omp_get_num_threads(void);
EXPORTED void omp_set_num_threads(int count);
EXPORTED int omp_get_max_threads(void);
EXPORTED int omp_get_thread_limit(void);
EXPORTED int omp_get_num_procs(void);
EXPORTED int omp_in_parallel(void);
EXPORTED void omp_set_dynamic(int is_dynamic);
EXPORTED int omp_get_dynamic(void);
EXPORTED void omp_set_schedule(uint32_t schedule, int chunk);
EXPORTED void omp_get_schedule(uint32_t *schedule, int *chunk);
EXPORTED int omp_get_cancellation(void);

EXPORTED void omp_set_nested(int is_nested);
EXPORTED int omp_get_nested(void);
EXPORTED void omp_set_max_active_levels(int levels);
EXPORTED int omp_get_max_active_levels(void);
EXPORTED int omp_get_supported_active_levels(void);
EXPORTED int omp_get_level(void);
EXPORTED int omp_get_active_level(void);
EXPORTED int omp_get_ancestor_thread_num(int level);
EXPORTED int omp_get_team_size(int level);

EXPORTED int omp_in_final(void);
EXPORTED int omp_in_explicit_task(void);
EXPORTED int omp_get_max_task_priority(void);
EXPORTED void omp_fulfill_event(uintptr_t event);

EXPORTED double omp_get_wtime(void);
EXPORTED double omp_get_wtick(void);
EXPORTED int omp_pause_resource(int kind, int device);
EXPORTED int omp_pause_resource_all(int kind);
EXPORTED void omp_display_env(int is_verbose);

EXPORTED int omp_get_proc_bind(void);
EXPORTED int omp_get_num_places(void);
EXPORTED int omp_get_place_num_procs(int place);
EXPORTED void omp_get_place_proc_ids(int place, int *cpus);
EXPORTED int omp_get_place_num(void);
EXPORTED int omp_get_partition_num_places(void);
EXPORTED void omp_get_partition_place_nums(int *numbers);

EXPORTED void omp_set_affinity_format(const char *format);
EXPORTED size_t omp_get_affinity_format(char *buffer, size_t size);
EXPORTED void omp_display_affinity(const char *format);
EXPORTED size_t omp_capture_affinity(char *buffer, size_t size, const char *format);

EXPORTED int omp_get_num_teams(void);
EXPORTED int omp_get_team_num(void);
EXPORTED void omp_set_num_teams(int count);
EXPORTED int omp_get_max_teams(void);
EXPORTED void omp_set_teams_thread_limit(int limit);
EXPORTED int omp_get_teams_thread_limit(void);

EXPORTED void omp_set_default_device(int device);
EXPORTED int omp_get_default_device(void);
EXPORTED int omp_get_num_devices(void);
EXPORTED int omp_get_device_num(void);
EXPORTED int omp_get_initial_device(void);
EXPORTED int omp_is_initial_device(void);

EXPORTED uintptr_t omp_init_allocator(uintptr_t memspace, int count,
                                      const struct allocator_trait *traits);
EXPORTED void omp_destroy_allocator(uintptr_t handle);
EXPORTED void omp_set_default_allocator(uintptr_t handle);
EXPORTED uintptr_t omp_get_default_allocator(void);
