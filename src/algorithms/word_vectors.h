/* word_vectors.h: the kernels of word_kernels.h, for the vectors of whichever header came before.
 *
 * Every loop over vectors in registers is unrolled, which turns their arrays into variables.
 */
#pragma once

#include "algorithms/word_kernels.h"
#include "os/atomics.h"

/* The most vectors that the network sorts. */
#define ROWS 16

/* Run the next statement for each `i` below `count`, which is at most `most` once it is inlined. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `i` */
#define FOR_UNROLLED(i, count, most) UNROLLED for (size_t i = 0; i < (most); i++) if (i < (count))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Vectors that a partition reads between two choices of the end to read from. */
#define STEP (VECTOR_REGISTERS / 4)
#define STEP_BYTES ((size_t)STEP * VECTOR_BYTES)

/* How far ahead a long partition asks for its words. The processor loses track of reads that
 * change ends at random. */
#define READ_AHEAD ((ptrdiff_t)4096)

/* --- Partitioning --- */

/* Where the words go that have been read: forwards from `low`, and backwards from `high`. */
struct outlets {
    char *low;
    char *high;
};

VECTOR_INLINE void send(struct outlets *to, vector words, size_t bytes, vector pivot, size_t width)
{
    size_t above = vector_split(words, bytes, pivot, to->low, to->high, width);
    to->low += bytes - above;
    to->high -= above;
}

/* A step's worth at each end is held back, which leaves that much room for output. Reading from the
 * end that has less room then leaves at least a step's worth at both. */
VECTOR_INLINE size_t partition(char *words, size_t count, uint64_t pivot_word, size_t width)
{
    const vector pivot = vector_of(pivot_word, width);
    struct outlets to = {words, words + count * width};
    char *unread = to.low + STEP_BYTES;
    char *unread_end = to.high - STEP_BYTES;
    vector held[2 * STEP];
    UNROLLED
    for (size_t i = 0; i < STEP; i++) {
        held[2 * i] = vector_load(words + i * VECTOR_BYTES);
        held[2 * i + 1] = vector_load(unread_end + i * VECTOR_BYTES);
    }

    size_t odd = count * width % VECTOR_BYTES;
    send(&to, vector_load(unread), odd, pivot, width);
    for (unread += odd; (size_t)(unread_end - unread) % STEP_BYTES != 0; unread += VECTOR_BYTES)
        send(&to, vector_load(unread), VECTOR_BYTES, pivot, width);

    while (unread < unread_end) {
        const char *from = unread;
        ptrdiff_t ahead = READ_AHEAD;
        if (unread - to.low <= (ptrdiff_t)STEP_BYTES) {
            unread += STEP_BYTES;
        } else {
            from = unread_end -= STEP_BYTES;
            ahead = -ahead;
        }
        if (unread_end - unread > 16 * READ_AHEAD) {
            UNROLLED
            for (size_t line = 0; line < STEP_BYTES; line += CACHE_LINE)
                __builtin_prefetch(from + ahead + line);
        }
        vector step[STEP];
        UNROLLED
        for (size_t i = 0; i < STEP; i++)
            step[i] = vector_load(from + i * VECTOR_BYTES);
        UNROLLED
        for (size_t i = 0; i < STEP; i++)
            send(&to, step[i], VECTOR_BYTES, pivot, width);
    }

    UNROLLED
    for (size_t i = 0; i < sizeof held / sizeof *held; i++)
        send(&to, held[i], VECTOR_BYTES, pivot, width);
    return (size_t)(to.low - words) / width;
}

/* --- The sorting network ---
 *
 * The vectors are the rows of a matrix, which is sorted by columns, because comparing two rows
 * needs no shuffle. Each column is sorted, neighbours are merged bitonically until one sequence is
 * left, and the matrix is transposed.
 */

/* Batcher's odd-even merge sort. The first 1, 5 and 19 pairs sort 2, 4 and 8 rows. */
/* clang-format off */
static const unsigned char row_pairs[63][2] = {
    {0, 1},
    {2, 3}, {0, 2}, {1, 3}, {1, 2},
    {4, 5}, {6, 7}, {4, 6}, {5, 7}, {5, 6},
    {0, 4}, {2, 6}, {1, 5}, {3, 7}, {2, 4}, {3, 5}, {1, 2}, {3, 4}, {5, 6},
    {8, 9}, {10, 11}, {8, 10}, {9, 11}, {9, 10}, {12, 13}, {14, 15}, {12, 14}, {13, 15}, {13, 14},
    {8, 12}, {10, 14}, {9, 13}, {11, 15}, {10, 12}, {11, 13}, {9, 10}, {11, 12}, {13, 14},
    {0, 8}, {4, 12}, {2, 10}, {6, 14}, {1, 9}, {5, 13}, {3, 11}, {7, 15},
    {4, 8}, {6, 10}, {5, 9}, {7, 11}, {2, 4}, {6, 8}, {10, 12}, {3, 5}, {7, 9}, {11, 13},
    {1, 2}, {3, 4}, {5, 6}, {7, 8}, {9, 10}, {11, 12}, {13, 14},
};
/* clang-format on */

VECTOR_INLINE void order_rows(vector *lower, vector *upper, size_t width)
{
    vector least = vector_min(*lower, *upper, width);
    *upper = vector_max(*lower, *upper, width);
    *lower = least;
}

VECTOR_INLINE void sort_columns(vector *row, unsigned rows, size_t width)
{
    const unsigned pairs = rows == 16 ? 63 : rows == 8 ? 19 : rows == 4 ? 5 : 1;
    FOR_UNROLLED (i, pairs, sizeof row_pairs / sizeof *row_pairs)
        order_rows(&row[row_pairs[i][0]], &row[row_pairs[i][1]], width);
}

VECTOR_INLINE void order_columns_apart(vector *row, unsigned rows, unsigned apart, size_t width)
{
    FOR_UNROLLED (i, rows, ROWS)
        row[i] =
            vector_min_or_max(row[i], vector_exchange(row[i], apart, width), apart, false, width);
}

VECTOR_INLINE void order_rows_apart(vector *row, unsigned rows, unsigned apart, size_t width)
{
    FOR_UNROLLED (i, rows, ROWS)
        if (apart < rows && !(i & apart))
            order_rows(&row[i], &row[i + apart], width);
}

/* Merge sequences of `columns` columns each, two by two. */
VECTOR_INLINE void merge_columns(vector *row, unsigned rows, unsigned columns, size_t width)
{
    if (columns * width >= VECTOR_BYTES)
        return;
    FOR_UNROLLED (i, rows / 2, ROWS / 2) {
        vector *opposite = &row[rows - 1 - i];
        vector mirrored = vector_exchange(*opposite, 2 * columns - 1, width);
        *opposite = vector_exchange(vector_min_or_max(row[i], mirrored, columns, true, width),
                                    2 * columns - 1, width);
        row[i] = vector_min_or_max(row[i], mirrored, columns, false, width);
    }
    if (columns > 4)
        order_columns_apart(row, rows, 4, width);
    if (columns > 2)
        order_columns_apart(row, rows, 2, width);
    if (columns > 1)
        order_columns_apart(row, rows, 1, width);
    order_rows_apart(row, rows, 8, width);
    order_rows_apart(row, rows, 4, width);
    order_rows_apart(row, rows, 2, width);
    order_rows_apart(row, rows, 1, width);
}

/* A perfect shuffle of all the words. One for each bit of `rows` makes a transposition. */
VECTOR_INLINE void shuffle_rows(vector *row, unsigned rows, size_t width)
{
    vector zipped[ROWS];
    FOR_UNROLLED (i, rows / 2, ROWS / 2)
        vector_zip(row[i], row[i + rows / 2], &zipped[2 * i], &zipped[2 * i + 1], width);
    FOR_UNROLLED (i, rows, ROWS)
        row[i] = zipped[i];
}

/* Where row `i` starts, or the end of the words. */
VECTOR_INLINE size_t row_start(size_t i, size_t bytes)
{
    return i * VECTOR_BYTES < bytes ? i * VECTOR_BYTES : bytes;
}

/* The words fill more than half of the rows, unless there are only two. */
VECTOR_INLINE void sort_rows(char *words, size_t bytes, unsigned rows, size_t width)
{
    const size_t full = rows > 2 ? rows / 2 : 0;
    vector row[ROWS];
    FOR_UNROLLED (i, rows, ROWS) {
        size_t at = row_start(i, bytes);
        row[i] = i < full ? vector_load(words + i * VECTOR_BYTES)
                          : vector_load_part(words + at, row_start(i + 1, bytes) - at);
        row[i] = vector_comparable(row[i], width);
    }

    sort_columns(row, rows, width);
    merge_columns(row, rows, 1, width);
    merge_columns(row, rows, 2, width);
    merge_columns(row, rows, 4, width);
    merge_columns(row, rows, 8, width);
    const unsigned row_bits = bits_in(rows - 1);
    FOR_UNROLLED (bit, row_bits, 4)
        shuffle_rows(row, rows, width);

    FOR_UNROLLED (i, rows, ROWS) {
        size_t at = row_start(i, bytes);
        row[i] = vector_comparable(row[i], width);
        if (i < full)
            vector_store(words + i * VECTOR_BYTES, row[i]);
        else
            vector_store_part(words + at, row[i], row_start(i + 1, bytes) - at);
    }
}

VECTOR_INLINE void sort_few(char *words, size_t count, size_t width)
{
    size_t vectors = (count * width + VECTOR_BYTES - 1) / VECTOR_BYTES;
    if (vectors > 8)
        sort_rows(words, count * width, 16, width);
    else if (vectors > 4)
        sort_rows(words, count * width, 8, width);
    else if (vectors > 2)
        sort_rows(words, count * width, 4, width);
    else
        sort_rows(words, count * width, 2, width);
}

/* --- Passes --- */

VECTOR_INLINE struct bounds find_bounds(const char *words, size_t count, size_t width)
{
    const char *last = words + count * width - VECTOR_BYTES;
    vector low = vector_comparable(vector_load(last), width);
    vector high = low;
    for (; words < last; words += VECTOR_BYTES) {
        vector next = vector_comparable(vector_load(words), width);
        low = vector_min(low, next, width);
        high = vector_max(high, next, width);
    }
    const unsigned lane_bits = bits_in(VECTOR_BYTES / width - 1);
    FOR_UNROLLED (bit, lane_bits, 4) {
        low = vector_min(low, vector_exchange(low, 1U << bit, width), width);
        high = vector_max(high, vector_exchange(high, 1U << bit, width), width);
    }
    uint64_t mask = UINT64_MAX >> (64 - 8 * width);
    return (struct bounds){(uint64_t)vector_comparable(low, width)[0] & mask,
                           (uint64_t)vector_comparable(high, width)[0] & mask};
}

typedef uint32_t narrow_words __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t wide_words __attribute__((vector_size(VECTOR_BYTES)));

VECTOR_INLINE vector add_word(vector words, uint64_t word, size_t width)
{
    return width == 4 ? (vector)((narrow_words)words + (uint32_t)word)
                      : (vector)((wide_words)words + word);
}

/* As word_of(), or its inverse. */
VECTOR_INLINE vector recoded(vector words, struct sort_key key, bool back, size_t width)
{
    words = add_word(words, back ? -key.bias : 0, width);
    vector negative = width == 4 ? (vector)((lane_numbers)words < 0) : (vector)(words < 0);
    return add_word(words ^ (negative & vector_of(key.if_negative, width)), back ? 0 : key.bias,
                    width);
}

VECTOR_INLINE void recode(char *words, size_t count, struct sort_key key, bool back, size_t width)
{
    size_t bytes = count * width;
    for (; bytes >= VECTOR_BYTES; bytes -= VECTOR_BYTES, words += VECTOR_BYTES)
        vector_store(words, recoded(vector_load(words), key, back, width));
    vector_store_part(words, recoded(vector_load_part(words, bytes), key, back, width), bytes);
}

DEFINE_WORD_KERNELS(VECTOR_CODE, 4)
DEFINE_WORD_KERNELS(VECTOR_CODE, 8)

#define VECTOR_KERNELS                                                                   \
    {                                                                                    \
        WORD_KERNELS(4, ROWS *VECTOR_BYTES / 4), WORD_KERNELS(8, ROWS *VECTOR_BYTES / 8) \
    }
