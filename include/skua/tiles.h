/** @file skua/tiles.h
 * Parallel loops over two dimensions.
 */
#ifndef SKUA_TILES_H
#define SKUA_TILES_H

#include <skua/loop.h>

SKUA_BEGIN_

/** The cells of rows [row_begin, row_end) and columns [column_begin, column_end). */
typedef struct skua_tile {
    size_t row_begin;
    size_t row_end;
    size_t column_begin;
    size_t column_end;
} skua_tile;

/**
 * Cut @p area into tiles of @p tile_rows by @p tile_columns, and call @p body once on each.
 *
 * Tiles at the far edges may be smaller. A tile size of 0 leaves that dimension uncut. An area that
 * is empty or reversed in either dimension does nothing. @p body must not be NULL.
 *
 * The rest is as in skua_for_with(), whose items are the tiles, row by row: `grain` and `progress`
 * count tiles, and no tile starts once the loop has been ended.
 *
 * @return 0, or the first code that ended the loop.
 */
SKUA_API int skua_for_tiles(skua_pool *pool, skua_tile area, size_t tile_rows, size_t tile_columns,
                            int (*body)(skua_tile tile, size_t participant, void *arg), void *arg,
                            const skua_loop_options *options);

SKUA_END_

#endif
