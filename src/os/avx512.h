/* avx512.h: vectors of unsigned words, with AVX-512. os/avx2.h offers the same.
 *
 * `width` is the bytes in a word, 4 or 8. It and all masks of lanes are constants once inlined.
 */
#pragma once

#include "os/lane_orders.h"

#include <immintrin.h>
#include <stdbool.h>

#define VECTOR_CODE __attribute__((target("avx512f,avx512dq,bmi2,popcnt")))
#define VECTOR_INLINE static inline VECTOR_CODE __attribute__((always_inline, unused))

#define VECTOR_BYTES 64
#define VECTOR_REGISTERS 32

typedef __m512i vector;

/* Lane i of these 32-bit ones holds i. */
typedef int lane_numbers __attribute__((vector_size(VECTOR_BYTES)));
#define LANE_NUMBERS ((lane_numbers){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})

VECTOR_INLINE vector vector_load(const char *from)
{
    return _mm512_loadu_si512(from);
}

VECTOR_INLINE void vector_store(char *to, vector words)
{
    _mm512_storeu_si512(to, words);
}

VECTOR_INLINE vector vector_of(uint64_t word, size_t width)
{
    return width == 4 ? _mm512_set1_epi32((int)word) : _mm512_set1_epi64((long long)word);
}

/* These two touch only the first `bytes`. The load fills the rest with ones. */
VECTOR_INLINE vector vector_load_part(const char *from, size_t bytes)
{
    return _mm512_mask_loadu_epi32(_mm512_set1_epi32(-1),
                                   (__mmask16)_bzhi_u32(~0U, (unsigned)bytes / 4), from);
}

VECTOR_INLINE void vector_store_part(char *to, vector words, size_t bytes)
{
    _mm512_mask_storeu_epi32(to, (__mmask16)_bzhi_u32(~0U, (unsigned)bytes / 4), words);
}

/* To or from the form that vector_min() and vector_max() work on. */
VECTOR_INLINE vector vector_comparable(vector words, size_t width)
{
    (void)width;
    return words;
}

VECTOR_INLINE vector vector_min(vector a, vector b, size_t width)
{
    return width == 4 ? _mm512_min_epu32(a, b) : _mm512_min_epu64(a, b);
}

VECTOR_INLINE vector vector_max(vector a, vector b, size_t width)
{
    return width == 4 ? _mm512_max_epu32(a, b) : _mm512_max_epu64(a, b);
}

/* The greater word in the lanes whose number has `bit`, and the lesser in the others. If
 * `is_inverted`, the other way round. */
VECTOR_INLINE vector vector_min_or_max(vector a, vector b, unsigned bit, bool is_inverted,
                                       size_t width)
{
    unsigned lanes = (0xffffU / ((1U << bit) + 1) << bit) ^ (is_inverted ? 0xffff : 0);
    return width == 4 ? _mm512_mask_max_epu32(vector_min(a, b, 4), (__mmask16)lanes, a, b)
                      : _mm512_mask_max_epu64(vector_min(a, b, 8), (__mmask8)lanes, a, b);
}

/* Lane i takes the word of lane i ^ `bits`. */
VECTOR_INLINE vector vector_exchange(vector words, unsigned bits, size_t width)
{
    switch (bits * width / 4) {
    case 1:
        return _mm512_shuffle_epi32(words, _MM_PERM_CDAB);
    case 2:
        return _mm512_shuffle_epi32(words, _MM_PERM_BADC);
    case 3:
        return _mm512_shuffle_epi32(words, _MM_PERM_ABCD);
    default:
        return _mm512_permutexvar_epi32((vector)(LANE_NUMBERS ^ (int)(bits * width / 4)), words);
    }
}

/* Interleave the words of `a` and `b`. */
VECTOR_INLINE void vector_zip(vector a, vector b, vector *first, vector *second, size_t width)
{
    const lane_numbers i = LANE_NUMBERS;
    lane_numbers from = width == 4 ? (i >> 1) + (i & 1) * 16 : (i >> 2) * 2 + (i & 1) + (i & 2) * 8;
    *first = _mm512_permutex2var_epi32(a, (vector)from, b);
    *second = _mm512_permutex2var_epi32(a, (vector)(from + 8), b);
}

/* Of the first `bytes` of `words`, store those above `pivot` so that they end at `high_end`, and
 * the others at `low`. Returns the bytes of the former. It may overwrite a whole vector at each
 * place, and the two must be the same or apart. */
VECTOR_INLINE size_t vector_split(vector words, size_t bytes, vector pivot, char *low,
                                  char *high_end, size_t width)
{
    unsigned above =
        width == 4 ? _mm512_cmpgt_epu32_mask(words, pivot) : _mm512_cmpgt_epu64_mask(words, pivot);
    if (!__builtin_constant_p(bytes) || bytes < VECTOR_BYTES)
        above = _bzhi_u32(above, (unsigned)(bytes / width));
    size_t high = (size_t)__builtin_popcountll(above) * width;
    if (width == 4) {
        /* Not compressed straight to memory, which is very slow on Zen 4, nor into zeros, which
         * waits for whatever the register held before. */
        vector_store(low, _mm512_mask_compress_epi32(words, _knot_mask16((__mmask16)above), words));
        vector_store_part(high_end - high,
                          _mm512_mask_compress_epi32(words, (__mmask16)above, words), high);
    } else {
        vector order = _mm512_srlv_epi64(_mm512_set1_epi32((int)lane_orders[above]),
                                         _mm512_setr_epi64(0, 4, 8, 12, 16, 20, 24, 28));
        words = _mm512_permutexvar_epi64(order, words);
        vector_store(low, words);
        vector_store(high_end - VECTOR_BYTES, words);
    }
    return high;
}
