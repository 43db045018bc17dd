/* device.c: the routines for devices and their memory. */
#include "openmp/device.h"

#include "openmp/fatal.h"
#include "openmp/region.h"
#include "openmp/routines.h"

#include <errno.h>

/* omp_pause_resource_t */
enum {
    PAUSE_SOFT = 1,
    PAUSE_HARD
};

bool device_is_host(int device)
{
    if (device == HOST_DEVICE || device == INITIAL_DEVICE)
        return true;
    settings_load();
    if (settings.offload == OFFLOAD_MANDATORY)
        fatal("OMP_TARGET_OFFLOAD is MANDATORY, but this library runs target regions only on the "
              "host. To offload, use GCC's own libgomp");
    if (device == INVALID_DEVICE)
        fatal("omp_invalid_device has been used as a device");
    return false;
}

void omp_set_default_device(int device)
{
    icvs_current()->default_device = device;
}

int omp_get_default_device(void)
{
    return icvs_current()->default_device;
}

int omp_get_num_devices(void)
{
    return 0;
}

int omp_get_device_num(void)
{
    return HOST_DEVICE;
}

int omp_get_initial_device(void)
{
    return HOST_DEVICE;
}

int omp_is_initial_device(void)
{
    return true;
}

/* The pool's workers stay, as the rest of the program may be using them. They sleep. */
int omp_pause_resource_all(int kind)
{
    if ((kind != PAUSE_SOFT && kind != PAUSE_HARD) || omp_get_level() > 0)
        return -1;
    region_release_kept();
    return 0;
}

int omp_pause_resource(int kind, int device)
{
    return device_is_host(device) ? omp_pause_resource_all(kind) : -1;
}

/* --- Memory --- */

EXPORTED void *omp_target_alloc(size_t size, int device)
{
    return device_is_host(device) && size > 0 ? malloc(size) : NULL;
}

EXPORTED void omp_target_free(void *memory, int device)
{
    if (device_is_host(device))
        free(memory);
}

EXPORTED int omp_target_is_present(const void *memory, int device)
{
    (void)memory;
    return device_is_host(device);
}

EXPORTED int omp_target_is_accessible(const void *memory, size_t size, int device)
{
    (void)size;
    return omp_target_is_present(memory, device);
}

EXPORTED void *omp_get_mapped_ptr(void *memory, int device)
{
    return device_is_host(device) ? memory : NULL;
}

/* The host's memory can be associated only with itself, so these two always fail. */
EXPORTED int omp_target_associate_ptr(const void *on_host, const void *on_device, size_t size,
                                      size_t offset, int device)
{
    (void)on_host, (void)on_device, (void)size, (void)offset;
    (void)device_is_host(device);
    return EINVAL;
}

EXPORTED int omp_target_disassociate_ptr(const void *memory, int device)
{
    return omp_target_associate_ptr(memory, NULL, 0, 0, device);
}
