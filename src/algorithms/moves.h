/* moves.h: the ways in which the sorts move elements without comparing them, shared by fork/join.
 */
#pragma once

#include "os/memory.h"

/* Moving this much takes a few microseconds, so less is not shared. */
#define PIECE_BYTES ((size_t)64 << 10)

static inline size_t per_piece(size_t size)
{
    return size < PIECE_BYTES ? PIECE_BYTES / size : 1;
}

/* A place among the `stride` that start at `index * stride`. Such places are scattered, so that
 * regular input cannot step over them all. */
static inline size_t sample_place(size_t index, size_t stride)
{
    return index * stride + (size_t)((hash_address(index) >> 48) * stride >> 16);
}

/* Call `body` on pieces of [begin, end), of at most `most` items each. Unlike a loop, which is
 * sized by what its body cost before, this splits the same way whatever `arg` stands for. */
void for_pieces(size_t begin, size_t end, size_t most, void (*body)(size_t, size_t, void *),
                void *arg);

/* Of ranges that do not overlap. Only swap_bytes() is serial. */
void swap_bytes(char *a, char *b, size_t size);
void swap_apart(char *a, char *b, size_t size);
void copy_apart(char *to, const char *from, size_t size);

void reverse_elements(char *items, size_t count, size_t size);
