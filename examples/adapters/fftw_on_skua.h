/* fftw_on_skua.h: run FFTW's threaded plans on a Skua pool. Needs FFTW 3.3.9 or later.
 *
 *     fftw_init_threads();
 *     fftw_threads_set_callback(fftw_on_skua, pool);
 *     fftw_plan_with_nthreads((int)skua_loop_participants(pool, NULL));
 *
 * The pool may be NULL. The same callback serves fftwf_, fftwl_ and fftwq_.
 */
#ifndef FFTW_ON_SKUA_H
#define FFTW_ON_SKUA_H

#include <skua.h>

struct fftw_parts {
    void *(*work)(char *);
    char *array;
    size_t part_size;
};

static inline void run_fftw_parts(size_t begin, size_t end, void *arg)
{
    const struct fftw_parts *parts = (const struct fftw_parts *)arg;
    for (size_t i = begin; i < end; i++)
        parts->work(parts->array + i * parts->part_size);
}

/* FFTW calls this again from inside `work`, and has no way to hear of a failure. A Skua loop nests,
 * and cannot fail. */
static inline void fftw_on_skua(void *(*work)(char *), char *array, size_t part_size, int count,
                                void *pool)
{
    struct fftw_parts parts = {work, array, part_size};
    skua_for((skua_pool *)pool, 0, (size_t)count, run_fftw_parts, &parts);
}

#endif
