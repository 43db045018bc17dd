/* tiles.h: a loop over two dimensions, as a loop over the numbers of its tiles. */
#pragma once

#include "parallel/loop.h"

#include <skua/tiles.h>

struct tiles_spec {
    skua_tile area;
    size_t tile_rows; /* 0 for all, here and below */
    size_t tile_columns;
    int (*body)(skua_tile tile, size_t participant, void *arg);
    void *arg;
    struct loop_options options;
};

/* 0, or the first code that ended the loop. `sched` may be NULL. */
int tiles_run(struct sched *sched, const struct tiles_spec *spec);
