/* vectors.h: which vector instructions this processor has, beyond those that every one has. */
#pragma once

/* A processor that has one of these has those before it too. */
enum vectors {
    VECTORS_NONE,
    VECTORS_AVX2,
    VECTORS_AVX512
};

enum vectors vectors_available(void);

/* X(level, name) for each that this build has code for, in os/NAME.h. */
#if defined(__x86_64__)
#define EACH_VECTORS(X) X(VECTORS_AVX2, avx2) X(VECTORS_AVX512, avx512)
#else
#define EACH_VECTORS(X)
#endif
