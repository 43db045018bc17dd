/* avx2.h: vectors of unsigned words, with AVX2. os/avx512.h says what each function does. */
#pragma once

#include "os/lane_orders.h"

#include <immintrin.h>
#include <stdbool.h>

#define VECTOR_CODE __attribute__((target("avx2,bmi2,popcnt")))
#define VECTOR_INLINE static inline VECTOR_CODE __attribute__((always_inline, unused))

#define VECTOR_BYTES 32
#define VECTOR_REGISTERS 16

typedef __m256i vector;

typedef int lane_numbers __attribute__((vector_size(VECTOR_BYTES)));
#define LANE_NUMBERS ((lane_numbers){0, 1, 2, 3, 4, 5, 6, 7})

VECTOR_INLINE vector vector_load(const char *from)
{
    return _mm256_loadu_si256((const void *)from);
}

VECTOR_INLINE void vector_store(char *to, vector words)
{
    _mm256_storeu_si256((void *)to, words);
}

VECTOR_INLINE vector vector_of(uint64_t word, size_t width)
{
    return width == 4 ? _mm256_set1_epi32((int)word) : _mm256_set1_epi64x((long long)word);
}

VECTOR_INLINE vector vector_load_part(const char *from, size_t bytes)
{
    vector lanes = (vector)(LANE_NUMBERS * 4 < (int)bytes);
    return _mm256_maskload_epi32((const void *)from, lanes) | ~lanes;
}

VECTOR_INLINE void vector_store_part(char *to, vector words, size_t bytes)
{
    _mm256_maskstore_epi32((void *)to, (vector)(LANE_NUMBERS * 4 < (int)bytes), words);
}

/* Wide words can only be compared as signed. */
VECTOR_INLINE vector vector_comparable(vector words, size_t width)
{
    return width == 4 ? words : _mm256_xor_si256(words, vector_of(UINT64_C(1) << 63, 8));
}

/* `b` in the lanes that are set, and `a` in the others. */
VECTOR_INLINE vector vector_pick(vector lanes, vector a, vector b)
{
    return a ^ ((a ^ b) & lanes);
}

VECTOR_INLINE vector vector_min(vector a, vector b, size_t width)
{
    return width == 4 ? _mm256_min_epu32(a, b) : vector_pick(_mm256_cmpgt_epi64(a, b), a, b);
}

VECTOR_INLINE vector vector_max(vector a, vector b, size_t width)
{
    return width == 4 ? _mm256_max_epu32(a, b) : vector_pick(_mm256_cmpgt_epi64(a, b), b, a);
}

VECTOR_INLINE vector vector_min_or_max(vector a, vector b, unsigned bit, bool is_inverted,
                                       size_t width)
{
    if (width == 8) {
        vector lanes = (vector)((LANE_NUMBERS & (int)bit * 2) == (is_inverted ? 0 : (int)bit * 2));
        return vector_pick(_mm256_cmpgt_epi64(a, b) ^ lanes, a, b);
    }
    vector clear = is_inverted ? vector_max(a, b, 4) : vector_min(a, b, 4);
    vector set = is_inverted ? vector_min(a, b, 4) : vector_max(a, b, 4);
    if (bit == 1)
        return _mm256_blend_epi32(clear, set, 0xaa);
    return bit == 2 ? _mm256_blend_epi32(clear, set, 0xcc) : _mm256_blend_epi32(clear, set, 0xf0);
}

VECTOR_INLINE vector vector_exchange(vector words, unsigned bits, size_t width)
{
    switch (bits * width / 4) {
    case 1:
        return _mm256_shuffle_epi32(words, 0xb1);
    case 2:
        return _mm256_shuffle_epi32(words, 0x4e);
    case 3:
        return _mm256_shuffle_epi32(words, 0x1b);
    default:
        return _mm256_permutevar8x32_epi32(words, (vector)(LANE_NUMBERS ^ (int)(bits * width / 4)));
    }
}

VECTOR_INLINE void vector_zip(vector a, vector b, vector *first, vector *second, size_t width)
{
    vector low = width == 4 ? _mm256_unpacklo_epi32(a, b) : _mm256_unpacklo_epi64(a, b);
    vector high = width == 4 ? _mm256_unpackhi_epi32(a, b) : _mm256_unpackhi_epi64(a, b);
    *first = _mm256_permute2x128_si256(low, high, 0x20);
    *second = _mm256_permute2x128_si256(low, high, 0x31);
}

/* The 32-bit lanes whose bits are set go after the others. Both keep their order. */
VECTOR_INLINE vector vector_move_to_end(vector words, unsigned lanes)
{
    vector order =
        _mm256_srlv_epi32(_mm256_set1_epi32((int)lane_orders[lanes]), (vector)(LANE_NUMBERS * 4));
    return _mm256_permutevar8x32_epi32(words, order);
}

VECTOR_INLINE size_t vector_split(vector words, size_t bytes, vector pivot, char *low,
                                  char *high_end, size_t width)
{
    vector sign = vector_of(UINT64_C(1) << (8 * width - 1), width);
    vector lanes = width == 4 ? _mm256_cmpgt_epi32(words ^ sign, pivot ^ sign)
                              : _mm256_cmpgt_epi64(words ^ sign, pivot ^ sign);
    unsigned above = (unsigned)_mm256_movemask_ps((__m256)lanes);
    if (!__builtin_constant_p(bytes) || bytes < VECTOR_BYTES)
        above = _bzhi_u32(above, (unsigned)bytes / 4);
    words = vector_move_to_end(words, above);
    vector_store(low, words);
    vector_store(high_end - VECTOR_BYTES, words);
    return (size_t)__builtin_popcountll(above) * 4;
}
