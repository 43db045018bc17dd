#include "os/avx2.h"

/* After the vectors that it uses. */
#include "algorithms/word_vectors.h"

const struct word_kernels word_kernels_avx2[2] = VECTOR_KERNELS;
