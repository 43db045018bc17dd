#include "adapters.h"
#include "fftw_on_skua.h"

#include <fftw3.h>
#include <stdlib.h>

struct shape {
    int rows;
    int columns;
    int planned_threads; /* or 0, for as many as there are */
};

static void transform(void *plan)
{
    fftw_execute(plan);
}

static struct sample measure(const struct contestant *contestant, const struct trial *trial,
                             const void *params)
{
    (void)contestant;
    const struct shape *shape = params;
    size_t points = (size_t)shape->rows * (size_t)shape->columns;
    fftw_complex *in = allocate(points, sizeof *in);
    fftw_complex *out = allocate(points, sizeof *out);
    double sum = 0;
    for (size_t i = 0; i < points; i++)
        sum += in[i][0] = (double)(i * i % 1009);

    if (!fftw_init_threads())
        fail("FFTW cannot set up its threads");
    fftw_threads_set_callback(ON_SKUA ? fftw_on_skua : NULL, NULL);
    fftw_plan_with_nthreads(shape->planned_threads ? shape->planned_threads : (int)trial->threads);
    /* A measured plan would differ between the two sides. */
    fftw_plan plan =
        fftw_plan_dft_2d(shape->rows, shape->columns, in, out, FFTW_FORWARD, FFTW_ESTIMATE);
    struct sample sample = time_steps(trial, transform, plan, MICROSECOND);
    if (out[0][0] < sum - 0.5 || out[0][0] > sum + 0.5)
        fail("the transform's first term is not the sum of its input");
    fftw_destroy_plan(plan);
    free(in);
    free(out);
    return sample;
}

static const struct method transform_time = {.unit = "us", .measure = measure};

#define TRANSFORM(name, summary, ...)                                                          \
    {                                                                                          \
        "fftw-" name, FAMILY_PROGRAM, "FFTW, " summary, &transform_time, &(const struct shape) \
        {                                                                                      \
            __VA_ARGS__                                                                        \
        }                                                                                      \
    }

const struct workload fftw_workloads[] = {
    TRANSFORM("1k", "1,024 points", 1, 1024, 0),
    TRANSFORM("64k", "65,536 points", 1, 65536, 0),
    TRANSFORM("30k-for-32", "30,030 points, planned for 32 threads", 1, 30030, 32),
    TRANSFORM("1k-by-1k", "1,024 by 1,024 points", 1024, 1024, 0),
    {0},
};
