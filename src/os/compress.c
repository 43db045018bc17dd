#include "os/compress.h"

#if defined(__x86_64__)

#include <immintrin.h>
#include <stdint.h>

#define WITH_AVX512 __attribute__((target("avx512f,avx512bw,avx512vl,bmi2,popcnt")))
#define LANES 16

/* Output that is not in the caches takes twice as long without a prefetch this far ahead. */
#define BYTES_AHEAD 8192

static WITH_AVX512 inline __mmask16 first_lanes(size_t count)
{
    return (__mmask16)_bzhi_u32(0xffff, (unsigned)count);
}

/* Up to a vector of `count` elements, of one 32-bit word or two. Compressing straight to memory is
 * very slow on AMD's processors, so the store is masked instead. */
static WITH_AVX512 inline char *compress_vector(const char *elements, const bool *marks,
                                                size_t count, size_t size, __m128i wanted,
                                                char *out)
{
    __mmask16 present = first_lanes(count);
    __mmask16 chosen =
        _mm_mask_cmpeq_epi8_mask(present, _mm_maskz_loadu_epi8(present, marks), wanted);
    __m512i words = _mm512_maskz_loadu_epi32(first_lanes(count * size / 4), elements);
    words = size == 4 ? _mm512_mask_compress_epi32(words, chosen, words)
                      : _mm512_mask_compress_epi64(words, (__mmask8)chosen, words);
    size_t bytes = (size_t)__builtin_popcount(chosen) * size;
    _mm512_mask_storeu_epi32(out, first_lanes(bytes / 4), words);
    return out + bytes;
}

static WITH_AVX512 inline __attribute__((always_inline)) void
compress_sized(const char *elements, const bool *marks, size_t count, size_t size, __m128i wanted,
               char *out)
{
    size_t step = LANES * 4 / size;
    size_t i = 0;
    for (; count - i >= step; i += step) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie beyond the array */
        __builtin_prefetch((const void *)((uintptr_t)out + BYTES_AHEAD));
        out = compress_vector(elements + i * size, marks + i, step, size, wanted, out);
    }
    compress_vector(elements + i * size, marks + i, count - i, size, wanted, out);
}

static WITH_AVX512 void compress_words(const char *elements, const bool *marks, size_t count,
                                       size_t size, bool wanted, char *out)
{
    if (size == 4)
        compress_sized(elements, marks, count, 4, _mm_set1_epi8((char)wanted), out);
    else
        compress_sized(elements, marks, count, 8, _mm_set1_epi8((char)wanted), out);
}

/* The first processors with AVX-512 lower their clocks for it. They lack VBMI2. */
bool compress_marked(const char *elements, const bool *marks, size_t count, size_t size,
                     bool wanted, char *out)
{
    if ((size != 4 && size != 8) || !__builtin_cpu_supports("avx512vbmi2") ||
        !__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512vl"))
        return false;
    compress_words(elements, marks, count, size, wanted, out);
    return true;
}

#else

bool compress_marked(const char *elements, const bool *marks, size_t count, size_t size,
                     bool wanted, char *out)
{
    (void)elements, (void)marks, (void)count, (void)size, (void)wanted, (void)out;
    return false;
}

#endif
