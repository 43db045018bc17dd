#include "parallel/tiles.h"

#include "parallel/cuts.h"
#include "parallel/loop.h"

struct grid {
    const struct tiles_spec *spec;
    struct cuts rows;
    struct cuts columns;
    size_t first_row; /* of the band that is running */
    ATOMIC(bool) ended;
};

static int run_tiles(size_t begin, size_t end, size_t participant, void *arg)
{
    struct grid *grid = arg;
    size_t row = grid->first_row + begin / grid->columns.count;
    size_t column = begin % grid->columns.count;
    /* relaxed, here and below: the flag only cuts a piece short. The loop carries the code. */
    for (size_t i = begin; i < end && !LOAD(grid->ended, RELAXED); i++) {
        skua_tile tile = {cut_begin(&grid->rows, row), cut_end(&grid->rows, row),
                          cut_begin(&grid->columns, column), cut_end(&grid->columns, column)};
        int code = grid->spec->body(tile, participant, grid->spec->arg);
        if (code != 0) {
            STORE(grid->ended, true, RELAXED);
            return code;
        }
        if (++column == grid->columns.count) {
            column = 0;
            row++;
        }
    }
    return 0;
}

static int report_progress(size_t done, size_t total, void *arg)
{
    struct grid *grid = arg;
    int code = grid->spec->options.progress(done, total, grid->spec->arg);
    if (code != 0)
        STORE(grid->ended, true, RELAXED);
    return code;
}

int tiles_run(struct sched *sched, const struct tiles_spec *spec)
{
    const skua_tile *area = &spec->area;
    if (area->row_begin >= area->row_end || area->column_begin >= area->column_end)
        return 0;
    struct grid grid = {
        .spec = spec,
        .rows = cuts_of(area->row_begin, area->row_end, spec->tile_rows),
        .columns = cuts_of(area->column_begin, area->column_end, spec->tile_columns),
    };
    struct loop_spec loop = {
        .body = run_tiles,
        .arg = &grid,
        .identity = (uintptr_t)spec->body + grid.rows.length * grid.columns.length,
        .options = spec->options,
        .user_arg = spec->arg,
    };
    if (spec->options.progress)
        loop.options.progress = report_progress;

    /* There is one band, unless there are more tiles than a size_t can count. */
    struct cuts bands = cuts_of(0, grid.rows.count, SIZE_MAX / grid.columns.count);
    int code = 0;
    for (size_t band = 0; band < bands.count && code == 0; band++) {
        grid.first_row = cut_begin(&bands, band);
        loop.end = (cut_end(&bands, band) - grid.first_row) * grid.columns.count;
        code = loop_run(sched, &loop);
    }
    return code;
}
