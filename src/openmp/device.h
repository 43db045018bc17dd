/* device.h: device numbers. The host is the only device. */
#pragma once

#include <stdbool.h>

enum {
    HOST_DEVICE = 0,     /* it comes after the others, of which there are none */
    INITIAL_DEVICE = -1, /* omp_initial_device, which is the host too */
    INVALID_DEVICE = -4  /* omp_invalid_device */
};

/* Whether a number of the program's means the host. If it does not, and nothing may be done on the
 * host instead, this ends the program. */
bool device_is_host(int device);
