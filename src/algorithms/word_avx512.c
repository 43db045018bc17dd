#include "os/avx512.h"

/* After the vectors that it uses. */
#include "algorithms/word_vectors.h"

const struct word_kernels word_kernels_avx512[2] = VECTOR_KERNELS;
