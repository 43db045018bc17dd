/* jxl_on_skua.h: run libjxl's encoders and decoders on a Skua pool.
 *
 *     JxlEncoderSetParallelRunner(encoder, jxl_on_skua, pool);
 *     JxlDecoderSetParallelRunner(decoder, jxl_on_skua, pool);
 *
 * The pool may be NULL, and any number of encoders and decoders may use it at once.
 */
#ifndef JXL_ON_SKUA_H
#define JXL_ON_SKUA_H

#include <jxl/parallel_runner.h>
#include <skua.h>

struct jxl_stage {
    JxlParallelRunFunction run;
    void *state;
};

static inline int run_jxl_values(size_t begin, size_t end, size_t participant, void *arg)
{
    const struct jxl_stage *stage = (const struct jxl_stage *)arg;
    for (size_t i = begin; i < end; i++)
        stage->run(stage->state, (uint32_t)i, participant);
    return 0;
}

static inline JxlParallelRetCode jxl_on_skua(void *pool, void *state, JxlParallelRunInit init,
                                             JxlParallelRunFunction run, uint32_t begin,
                                             uint32_t end)
{
    if (begin >= end)
        return begin == end ? 0 : JXL_PARALLEL_RET_RUNNER_ERROR;

    /* init() allocates scratch space for each thread. So promise no more threads than values, and
     * hold the loop to the promise even if the pool grows meanwhile. */
    skua_loop_options options = SKUA_LOOP_OPTIONS_INIT;
    options.max_participants = end - begin;
    options.max_participants = skua_loop_participants((skua_pool *)pool, &options);
    JxlParallelRetCode code = init(state, options.max_participants);
    if (code != 0)
        return code;

    struct jxl_stage stage = {run, state};
    return skua_for_with((skua_pool *)pool, begin, end, run_jxl_values, &stage, &options);
}

#endif
