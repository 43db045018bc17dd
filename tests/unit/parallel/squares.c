#include "squares.h"

#include <stdalign.h>

size_t gated = NONE;
size_t sleeping = NONE;
size_t failing[] = {NONE, NONE};
size_t undeliverable = NONE;

struct gate gate = GATE_INIT;
skua_stream *stream;
pthread_t creator;
atomic_size_t begun, mapped;
size_t pushed, delivered, released;
int code = -1;

int square(void *arg, void *scratch, void *context)
{
    struct item *item = arg;
    CHECK(context == &stream && scratch && (uintptr_t)arg % alignof(max_align_t) == 0);
    begun++;
    if (item->number == gated)
        gate_wait(&gate);
    if (item->number == sleeping)
        CHECK(skua_sleep(SKUA_FOREVER) == SKUA_STOPPED);
    else
        item->square = item->number * item->number;
    mapped++;
    return item->number == failing[0] || item->number == failing[1] ? (int)item->number : 0;
}

int receive(void *arg, void *context)
{
    const struct item *item = arg;
    CHECK(context == &stream && pthread_equal(creator, pthread_self()));
    CHECK(item->number == delivered++ && item->square == item->number * item->number);
    return item->number == undeliverable ? -7 : 0;
}

static void let_go(void *arg, void *context)
{
    CHECK(context == &stream && pthread_equal(creator, pthread_self()));
    CHECK(((struct item *)arg)->number == released++);
}

skua_stream_config squares(size_t window)
{
    skua_stream_config config = SKUA_STREAM_CONFIG_INIT;
    config.map = square;
    config.deliver = receive;
    config.release = let_go;
    config.arg = (void *)&stream;
    config.item_size = sizeof(struct item);
    config.window = window;
    return config;
}

void open_stream(skua_pool *pool, skua_stream_config config)
{
    begun = mapped = pushed = delivered = released = 0;
    creator = pthread_self();
    CHECK(skua_stream_create(&stream, pool, &config) == SKUA_OK);
}

skua_status push(size_t count)
{
    for (; count > 0; count--, pushed++) {
        skua_status status = skua_stream_push(stream, &(struct item){.number = pushed});
        if (status != SKUA_OK)
            return status;
    }
    return SKUA_OK;
}

void close_stream(skua_status status)
{
    CHECK(skua_stream_flush(stream, &code) == status);
    CHECK(released == pushed && begun == mapped);
    CHECK(status == SKUA_OK ? delivered == pushed && mapped == pushed : push(1) == status);
    skua_stream_destroy(stream);
    CHECK(released == pushed);
}
