/* refused.c: OpenACC, and the calls that offloading plug-ins make.
 *
 * They are here so that a program ends with a reason. Otherwise it would not load, or under
 * LD_PRELOAD these calls would go to another runtime, which knows nothing of this one's regions.
 */
#include "openmp/abi.h"
#include "openmp/fatal.h"

__attribute__((noreturn, cold, noinline)) static void refuse(const char *name)
{
    fatal("%s() was called, but this library has neither OpenACC nor offloading. Run the program "
          "on GCC's own libgomp",
          name);
}

/* In C alone, with VERSION as it stands. */
#define C(name)              \
    EXPORTED void name(void) \
    {                        \
        refuse(#name);       \
    }                        \
    __asm__(".symver " #name ", " #name "@@@" VERSION);

/* In Fortran too, and there for any kind of data. */
#define F(name) C(name) C(name##_h_)
#define DATA(name) C(name) C(name##_32_h_) C(name##_64_h_) C(name##_array_h_)

/* clang-format off */
#define VERSION "GOACC_2.0"
C(GOACC_data_end) C(GOACC_data_start) C(GOACC_enter_exit_data) C(GOACC_get_num_threads)
C(GOACC_get_thread_num) C(GOACC_parallel) C(GOACC_update) C(GOACC_wait)
#undef VERSION
#define VERSION "GOACC_2.0.1"
C(GOACC_declare) C(GOACC_parallel_keyed)
#undef VERSION
#define VERSION "GOACC_2.0.2"
C(GOACC_enter_data) C(GOACC_exit_data)
#undef VERSION
#define VERSION "GOMP_PLUGIN_1.0"
C(GOMP_PLUGIN_acc_thread) C(GOMP_PLUGIN_async_unmap_vars) C(GOMP_PLUGIN_debug) C(GOMP_PLUGIN_error)
C(GOMP_PLUGIN_fatal) C(GOMP_PLUGIN_malloc) C(GOMP_PLUGIN_malloc_cleared) C(GOMP_PLUGIN_realloc)
#undef VERSION
#define VERSION "GOMP_PLUGIN_1.1"
C(GOMP_PLUGIN_target_task_completion)
#undef VERSION
#define VERSION "GOMP_PLUGIN_1.2"
C(GOMP_PLUGIN_acc_default_dim)
#undef VERSION
#define VERSION "GOMP_PLUGIN_1.3"
C(GOMP_PLUGIN_goacc_profiling_dispatch) C(GOMP_PLUGIN_goacc_thread)
#undef VERSION
#define VERSION "GOMP_PLUGIN_1.4"
C(GOMP_PLUGIN_target_rev)
#undef VERSION
#define VERSION "OACC_2.0"
F(acc_async_test) F(acc_async_test_all) DATA(acc_copyin) DATA(acc_copyout) DATA(acc_create)
DATA(acc_delete) C(acc_deviceptr) C(acc_free) C(acc_get_cuda_stream) C(acc_get_current_cuda_context)
C(acc_get_current_cuda_device) F(acc_get_device_num) F(acc_get_device_type) F(acc_get_num_devices)
C(acc_hostptr) F(acc_init) DATA(acc_is_present) C(acc_malloc) C(acc_map_data)
C(acc_memcpy_from_device) C(acc_memcpy_to_device) F(acc_on_device) DATA(acc_present_or_copyin)
DATA(acc_present_or_create) C(acc_set_cuda_stream) F(acc_set_device_num) F(acc_set_device_type)
F(acc_shutdown) C(acc_unmap_data) DATA(acc_update_device) DATA(acc_update_self) F(acc_wait)
F(acc_wait_all) F(acc_wait_all_async) F(acc_wait_async)
#undef VERSION
#define VERSION "OACC_2.0.1"
C(acc_async_wait) C(acc_async_wait_all) C(acc_pcopyin) C(acc_pcreate)
#undef VERSION
#define VERSION "OACC_2.5"
DATA(acc_copyin_async) DATA(acc_copyout_async) DATA(acc_copyout_finalize)
C(acc_copyout_finalize_async) DATA(acc_create_async) DATA(acc_delete_async)
DATA(acc_delete_finalize) C(acc_delete_finalize_async) C(acc_memcpy_from_device_async)
C(acc_memcpy_to_device_async) DATA(acc_update_device_async) DATA(acc_update_self_async)
#undef VERSION
#define VERSION "OACC_2.5.1"
C(acc_prof_lookup) C(acc_prof_register) C(acc_prof_unregister) C(acc_register_library)
#undef VERSION
#define VERSION "OACC_2.6"
C(acc_attach) C(acc_attach_async) C(acc_detach) C(acc_detach_async) C(acc_detach_finalize)
C(acc_detach_finalize_async) F(acc_get_property) F(acc_get_property_string)
#undef VERSION
