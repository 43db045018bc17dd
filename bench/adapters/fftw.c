/* fftw.c: one plan, run by FFTW's threads and by the default pool. */
#include "fftw_on_skua.h"
#include "harness/support.h"
#include "race.h"

#include <fftw3.h>
#include <stdlib.h>

static void transform(bool on_skua, void *plan)
{
    fftw_threads_set_callback(on_skua ? fftw_on_skua : NULL, NULL);
    fftw_execute(plan);
}

static void race_plan(const char *name, int rows, int columns, unsigned planned_threads)
{
    size_t points = (size_t)rows * (size_t)columns;
    fftw_complex *in = allocate(points, sizeof *in);
    fftw_complex *out = allocate(points, sizeof *out);
    for (size_t i = 0; i < points; i++)
        in[i][0] = (double)(i * i % 1009);

    /* A measured plan would be tuned to whichever side did the measuring. */
    fftw_plan_with_nthreads((int)planned_threads);
    fftw_plan plan = fftw_plan_dft_2d(rows, columns, in, out, FFTW_FORWARD, FFTW_ESTIMATE);
    race_run((struct race){name, transform, plan});
    fftw_destroy_plan(plan);
    free(in);
    free(out);
}

void race_fftw(unsigned threads)
{
    if (!fftw_init_threads())
        fail("FFTW cannot set up its threads");
    race_plan("FFTW 1,024 points", 1, 1024, threads);
    race_plan("FFTW 65,536 points", 1, 65536, threads);
    race_plan("FFTW 30,030 points, planned for 32", 1, 30030, 32);
    race_plan("FFTW 1,024 x 1,024 points", 1024, 1024, threads);
    fftw_cleanup_threads();
}
