#include "os/vectors.h"

enum vectors vectors_available(void)
{
#if defined(__x86_64__)
    __builtin_cpu_init(); /* for a caller in a constructor. Later calls return at once */
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
        __builtin_cpu_supports("popcnt"))
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")
                   ? VECTORS_AVX512
                   : VECTORS_AVX2;
#endif
    return VECTORS_NONE;
}
