#include "adapters.h"
#include "adapters/picture.h"
#include "jxl_on_skua.h"

#include <jxl/thread_parallel_runner.h>
#include <stdlib.h>

#define QUICK_SIDE 32

struct shape {
    task_fn *step;
    uint32_t side;
};

struct picture {
    struct runner runner;
    uint32_t side;
    struct bytes pixels;
    struct bytes file;
};

static struct bytes require(struct bytes result)
{
    if (!result.data)
        fail("libjxl reported an error");
    return result;
}

static void encode(void *arg)
{
    struct picture *picture = arg;
    free(picture->file.data);
    picture->file = require(picture_encode(picture->pixels, picture->side, false, picture->runner));
}

static void decode(void *arg)
{
    const struct picture *picture = arg;
    free(require(picture_decode(picture->file, picture->side, picture->runner)).data);
}

static struct sample measure(const struct contestant *contestant, const struct trial *trial,
                             const void *params)
{
    (void)contestant;
    const struct shape *shape = params;
    uint32_t side = trial->quick ? QUICK_SIDE : shape->side;
    struct picture picture = {{jxl_on_skua, NULL}, side, .pixels = picture_draw(side)};
    if (!ON_SKUA)
        picture.runner = (struct runner){JxlThreadParallelRunner,
                                         JxlThreadParallelRunnerCreate(NULL, trial->threads)};
    encode(&picture);
    struct sample sample = time_steps(trial, shape->step, &picture, MILLISECOND);
    free(picture.pixels.data);
    free(picture.file.data);
    return sample;
}

static const struct method coding_time = {.unit = "ms", .measure = measure};

#define CODING(step, side)                                                                \
    {                                                                                     \
        "jxl-" #step "-" #side, FAMILY_PROGRAM, "libjxl, lossy, a square of side " #side, \
            &coding_time, &(const struct shape)                                           \
        {                                                                                 \
            step, side                                                                    \
        }                                                                                 \
    }

const struct workload jxl_workloads[] = {
    CODING(encode, 64),
    CODING(encode, 512),
    CODING(encode, 1280),
    CODING(decode, 64),
    CODING(decode, 512),
    CODING(decode, 1280),
    {0},
};
