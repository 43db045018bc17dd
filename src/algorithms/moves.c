#include "algorithms/moves.h"

#include "os/inlining.h"

#include <skua/typed.h>
#include <string.h>

struct pieces {
    size_t most;
    void (*body)(size_t, size_t, void *);
    void *arg;
};

SKUA_VOID_TASK(halve, (const struct pieces *, pieces)(size_t, begin)(size_t, end))
{
    if (end - begin <= pieces->most) {
        pieces->body(begin, end, pieces->arg);
        return;
    }
    size_t middle = begin + (end - begin) / 2;
    halve_task task = halve_spawn(pieces, middle, end);
    halve(pieces, begin, middle);
    halve_sync(task);
}

void for_pieces(size_t begin, size_t end, size_t most, void (*body)(size_t, size_t, void *),
                void *arg)
{
    if (begin < end)
        halve(&(struct pieces){most, body, arg}, begin, end);
}

static ALWAYS_INLINED void swap_some(char **a, char **b, size_t *size, size_t step)
{
    char held[2][32];
    for (; *size >= step; *size -= step, *a += step, *b += step) {
        memcpy(held[0], *a, step);
        memcpy(held[1], *b, step);
        memcpy(*a, held[1], step);
        memcpy(*b, held[0], step);
    }
}

static ALWAYS_INLINED void swap(char *a, char *b, size_t size)
{
    swap_some(&a, &b, &size, 32);
    swap_some(&a, &b, &size, 16);
    swap_some(&a, &b, &size, 8);
    swap_some(&a, &b, &size, 4);
    swap_some(&a, &b, &size, 1);
}

void swap_bytes(char *a, char *b, size_t size)
{
    swap(a, b, size);
}

struct ranges {
    char *a;
    char *b;
    size_t size;
};

static void swap_piece(size_t begin, size_t end, void *arg)
{
    const struct ranges *ranges = arg;
    swap_bytes(ranges->a + begin, ranges->b + begin, end - begin);
}

void swap_apart(char *a, char *b, size_t size)
{
    for_pieces(0, size, PIECE_BYTES, swap_piece, &(struct ranges){a, b, 1});
}

struct copying {
    char *to;
    const char *from;
};

static void copy_piece(size_t begin, size_t end, void *arg)
{
    const struct copying *copying = arg;
    memcpy(copying->to + begin, copying->from + begin, end - begin);
}

void copy_apart(char *to, const char *from, size_t size)
{
    for_pieces(0, size, 4 * PIECE_BYTES, copy_piece, &(struct copying){to, from});
}

static ALWAYS_INLINED void mirror(struct ranges ends, size_t begin, size_t end, size_t size)
{
    for (size_t i = begin; i < end; i++)
        swap(ends.a + i * size, ends.b - (i + 1) * size, size);
}

static void mirror_piece(size_t begin, size_t end, void *arg)
{
    const struct ranges *ends = arg;
    if (ends->size == 4)
        mirror(*ends, begin, end, 4);
    else if (ends->size == 8)
        mirror(*ends, begin, end, 8);
    else if (ends->size == 16)
        mirror(*ends, begin, end, 16);
    else
        mirror(*ends, begin, end, ends->size);
}

void reverse_elements(char *items, size_t count, size_t size)
{
    for_pieces(0, count / 2, per_piece(size), mirror_piece,
               &(struct ranges){items, items + count * size, size});
}
