/* queens.h: one step of the n-queens search, which every contestant shares. */
#ifndef BENCH_QUEENS_H
#define BENCH_QUEENS_H

#include <stdint.h>

enum {
    QUEENS_MAX = 16
};

/* Bit c stands for column c of the next row. The board is solved when no column is free. */
struct board {
    uint32_t free_columns;
    uint32_t attacked_from_left;
    uint32_t attacked_from_right;
};

static inline uint32_t safe_squares(struct board board)
{
    return board.free_columns & ~(board.attacked_from_left | board.attacked_from_right);
}

static inline uint32_t without_first(uint32_t squares)
{
    return squares & (squares - 1);
}

/* The board after a queen is placed on the first of `squares`. */
static inline struct board place_first(struct board board, uint32_t squares)
{
    uint32_t queen = squares ^ without_first(squares);
    struct board next = {board.free_columns ^ queen, (board.attacked_from_left | queen) << 1,
                         (board.attacked_from_right | queen) >> 1};
    return next;
}

#endif
