/* picture.h: a synthetic picture, and its way through libjxl on any runner. Failures abort. */
#ifndef ADAPTERS_PICTURE_H
#define ADAPTERS_PICTURE_H

#include <jxl/parallel_runner.h>
#include <stdbool.h>

/* The holder frees `data`. */
struct bytes {
    uint8_t *data;
    size_t size;
};

struct runner {
    JxlParallelRunner run;
    void *arg;
};

/* A square of 8-bit RGB pixels, with gradients, edges and fine texture. */
struct bytes picture_draw(uint32_t side);

/* These two return no data if libjxl reports an error. */
struct bytes picture_encode(struct bytes pixels, uint32_t side, bool lossless,
                            struct runner runner);
struct bytes picture_decode(struct bytes file, uint32_t side, struct runner runner);

#endif
