/* squares.h: one stream that squares numbers, and checks the order and thread of each callback. */
#ifndef EXECUTOR_SQUARES_H
#define EXECUTOR_SQUARES_H

#include "../executor/probe.h"

#define NONE SIZE_MAX

struct item {
    size_t number;
    size_t square;
};

/* The item that each of these happens to. */
extern size_t gated;
extern size_t sleeping;
extern size_t failing[2];
extern size_t undeliverable;

extern struct gate gate;
extern skua_stream *stream;
extern pthread_t creator;
extern atomic_size_t begun, mapped;
extern size_t pushed, delivered, released;
extern int code; /* from the last flush */

/* The config, with its map and its delivery. */
skua_stream_config squares(size_t window);
int square(void *arg, void *scratch, void *context);
int receive(void *arg, void *context);

void open_stream(skua_pool *pool, skua_stream_config config);

/* Push the next `count` numbers, until one is refused. */
skua_status push(size_t count);

/* Flush, which must report `status` and release every item, and destroy. */
void close_stream(skua_status status);

#endif
