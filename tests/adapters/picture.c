#include "picture.h"

#include "support/check.h"

#include <jxl/decode.h>
#include <jxl/encode.h>
#include <stdlib.h>

enum {
    CHANNELS = 3,
    HEADER_ROOM = 4096,
    LOSSLESS_EFFORT = 2, /* higher ones spend most of their time on one thread */
    LOSSY_EFFORT = 5
};

static const JxlPixelFormat rgb = {CHANNELS, JXL_TYPE_UINT8, JXL_NATIVE_ENDIAN, 0};

static struct bytes allocate_bytes(size_t size)
{
    struct bytes bytes = {malloc(size), size};
    CHECK(bytes.data);
    return bytes;
}

static struct bytes keep_if(bool succeeded, struct bytes bytes)
{
    if (succeeded)
        return bytes;
    free(bytes.data);
    return (struct bytes){NULL, 0};
}

struct bytes picture_draw(uint32_t side)
{
    struct bytes pixels = allocate_bytes((size_t)side * side * CHANNELS);
    uint8_t *out = pixels.data;
    for (uint32_t y = 0; y < side; y++) {
        for (uint32_t x = 0; x < side; x++) {
            *out++ = (uint8_t)((x + y) / 4);
            *out++ = (uint8_t)((x * x + y * y) / 512);
            *out++ = (uint8_t)((x ^ y) + x * y % 13);
        }
    }
    return pixels;
}

struct bytes picture_encode(struct bytes pixels, uint32_t side, bool lossless, struct runner runner)
{
    JxlEncoder *encoder = JxlEncoderCreate(NULL);
    CHECK(encoder && JxlEncoderSetParallelRunner(encoder, runner.run, runner.arg) == 0);

    JxlBasicInfo info;
    JxlEncoderInitBasicInfo(&info);
    info.xsize = info.ysize = side;
    info.uses_original_profile = lossless;
    JxlColorEncoding color;
    JxlColorEncodingSetToSRGB(&color, JXL_FALSE);
    CHECK(JxlEncoderSetBasicInfo(encoder, &info) == 0);
    CHECK(JxlEncoderSetColorEncoding(encoder, &color) == 0);

    JxlEncoderFrameSettings *frame = JxlEncoderFrameSettingsCreate(encoder, NULL);
    CHECK(JxlEncoderSetFrameLossless(frame, lossless) == 0);
    CHECK(JxlEncoderFrameSettingsSetOption(frame, JXL_ENC_FRAME_SETTING_EFFORT,
                                           lossless ? LOSSLESS_EFFORT : LOSSY_EFFORT) == 0);

    bool succeeded = JxlEncoderAddImageFrame(frame, &rgb, pixels.data, pixels.size) == 0;
    JxlEncoderCloseInput(encoder);
    struct bytes file = allocate_bytes(2 * pixels.size + HEADER_ROOM);
    uint8_t *next = file.data;
    size_t room = file.size;
    succeeded = succeeded && JxlEncoderProcessOutput(encoder, &next, &room) == JXL_ENC_SUCCESS;
    file.size -= room;
    JxlEncoderDestroy(encoder);
    return keep_if(succeeded, file);
}

struct bytes picture_decode(struct bytes file, uint32_t side, struct runner runner)
{
    JxlDecoder *decoder = JxlDecoderCreate(NULL);
    CHECK(decoder && JxlDecoderSetParallelRunner(decoder, runner.run, runner.arg) == 0);
    CHECK(JxlDecoderSubscribeEvents(decoder, JXL_DEC_FULL_IMAGE) == 0);
    CHECK(JxlDecoderSetInput(decoder, file.data, file.size) == 0);

    struct bytes pixels = allocate_bytes((size_t)side * side * CHANNELS);
    bool succeeded = JxlDecoderProcessInput(decoder) == JXL_DEC_NEED_IMAGE_OUT_BUFFER &&
                     JxlDecoderSetImageOutBuffer(decoder, &rgb, pixels.data, pixels.size) == 0 &&
                     JxlDecoderProcessInput(decoder) == JXL_DEC_FULL_IMAGE;
    JxlDecoderDestroy(decoder);
    return keep_if(succeeded, pixels);
}
