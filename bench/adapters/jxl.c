/* jxl.c: lossy encoding and decoding, by JxlThreadParallelRunner and by the default pool. */
#include "adapters/picture.h"
#include "harness/support.h"
#include "jxl_on_skua.h"
#include "race.h"

#include <jxl/thread_parallel_runner.h>
#include <stdlib.h>

struct subject {
    struct runner runners[2]; /* by `on_skua` */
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

static void encode(bool on_skua, void *arg)
{
    struct subject *subject = arg;
    free(subject->file.data);
    subject->file =
        require(picture_encode(subject->pixels, subject->side, false, subject->runners[on_skua]));
}

static void decode(bool on_skua, void *arg)
{
    const struct subject *subject = arg;
    free(require(picture_decode(subject->file, subject->side, subject->runners[on_skua])).data);
}

static void race_picture(uint32_t side, struct runner own)
{
    struct subject subject = {{own, {jxl_on_skua, NULL}}, side, .pixels = picture_draw(side)};
    char *encoding = format_text("libjxl encode %u x %u", side, side);
    char *decoding = format_text("libjxl decode %u x %u", side, side);
    race_run((struct race){encoding, encode, &subject});
    race_run((struct race){decoding, decode, &subject});
    free(encoding);
    free(decoding);
    free(subject.pixels.data);
    free(subject.file.data);
}

void race_jxl(unsigned threads)
{
    struct runner own = {JxlThreadParallelRunner, JxlThreadParallelRunnerCreate(NULL, threads)};
    if (!own.arg)
        fail("libjxl cannot set up its threads");
    race_picture(64, own);
    race_picture(512, own);
    race_picture(1280, own);
    JxlThreadParallelRunnerDestroy(own.arg);
}
