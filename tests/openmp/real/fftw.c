/* fftw.c: write the result of many transforms, from FFTW's OpenMP build. */
#include "support/check.h"

#include <fftw3.h>
#include <omp.h>
#include <stdio.h>

enum {
    SIDE = 256,
    CELLS = SIDE * SIDE
};

int main(void)
{
    CHECK(fftw_init_threads());
    fftw_plan_with_nthreads(omp_get_max_threads());
    fftw_complex *grid = fftw_alloc_complex(CELLS);
    CHECK(grid);
    fftw_plan plan = fftw_plan_dft_2d(SIDE, SIDE, grid, grid, FFTW_FORWARD, FFTW_ESTIMATE);
    for (size_t i = 0; i < CELLS; i++)
        grid[i][0] = grid[i][1] = (double)(i * i % 1009) * 1e-250; /* it grows in each round */
    for (int round = 0; round < 201; round++)
        fftw_execute(plan);
    CHECK(fwrite(grid, sizeof *grid, CELLS, stdout) == CELLS);
    fftw_destroy_plan(plan);
    fftw_free(grid);
}
