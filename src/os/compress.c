#include "os/compress.h"

#if defined(__x86_64__)

#include "os/avx2.h"
#include "os/vectors.h"

#include <string.h>

/* --- AVX-512 --- */

#define WITH_AVX512 __attribute__((target("avx512f,avx512bw,avx512vl,bmi2,popcnt")))
#define LANES 16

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
        compress_prefetch(out);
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

/* --- AVX2 --- */

/* Masked stores are slow here, so whole vectors are stored while `room` bytes are to follow. */
VECTOR_INLINE void permute_sized(const char *elements, const bool *marks, size_t count, size_t size,
                                 bool wanted, char *out, size_t room)
{
    size_t step = VECTOR_BYTES / size;
    size_t i = 0;
    for (; count - i >= step; i += step) {
        uint64_t some_marks = 0;
        memcpy(&some_marks, marks + i, step);
        __m128i lanes = _mm_cvtsi64_si128((long long)some_marks);
        lanes = size == 4 ? lanes : _mm_unpacklo_epi8(lanes, lanes);
        uint8_t others =
            (uint8_t)_mm_movemask_epi8(_mm_cmpeq_epi8(lanes, _mm_set1_epi8((char)!wanted)));
        vector words = vector_move_to_end(vector_load(elements + i * size), others);
        size_t bytes = VECTOR_BYTES - (size_t)__builtin_popcount(others) * 4;
        compress_prefetch(out);
        if (room >= VECTOR_BYTES)
            vector_store(out, words);
        else if (bytes > 0)
            vector_store_part(out, words, bytes);
        out += bytes;
        room -= bytes;
    }
    for (; i < count; i++) {
        if (marks[i] == wanted) {
            memmove(out, elements + i * size, size);
            out += size;
        }
    }
}

static VECTOR_CODE void permute_words(const char *elements, const bool *marks, size_t count,
                                      size_t size, bool wanted, char *out, size_t room)
{
    if (size == 4)
        permute_sized(elements, marks, count, 4, wanted, out, room);
    else
        permute_sized(elements, marks, count, 8, wanted, out, room);
}

/* The first processors with AVX-512 lower their clocks for it. They lack VBMI2. */
bool compress_marked(const char *elements, const bool *marks, size_t count, size_t size,
                     bool wanted, char *out, size_t chosen)
{
    enum vectors vectors = size == 4 || size == 8 ? vectors_available() : VECTORS_NONE;
    if (vectors == VECTORS_AVX512 && __builtin_cpu_supports("avx512vbmi2") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
        compress_words(elements, marks, count, size, wanted, out);
    else if (vectors != VECTORS_NONE)
        permute_words(elements, marks, count, size, wanted, out, chosen * size);
    return vectors != VECTORS_NONE;
}

#else

bool compress_marked(const char *elements, const bool *marks, size_t count, size_t size,
                     bool wanted, char *out, size_t chosen)
{
    (void)elements, (void)marks, (void)count, (void)size, (void)wanted, (void)out, (void)chosen;
    return false;
}

#endif
