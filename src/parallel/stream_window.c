#include "parallel/stream_window.h"

#include "os/cache.h"

#define PREFETCHED_BYTES (32 * CACHE_LINE)

void window_prefetch(const skua_stream *stream, const unsigned char *place, uint64_t count)
{
    size_t step = stream->item_stride < CACHE_LINE ? CACHE_LINE : stream->item_stride;
    size_t bytes = least(count * stream->item_stride, PREFETCHED_BYTES);
    size_t before_end = (size_t)(stream->items_end - place);
    for (size_t offset = 0; offset < bytes; offset += step)
        cache_claim(offset < before_end ? place + offset : stream->items + (offset - before_end));
}

bool window_notice_end(skua_stream *stream)
{
    if (!stop_is_raised(&stream->owned.stop_scope.stop))
        return false;
    if (stream->deadline != NEVER && clock_now() >= stream->deadline)
        owned_team_end(&stream->owned, SKUA_TIMEOUT, 0);
    return true;
}

void window_fail(skua_stream *stream, uint64_t number, int code)
{
    uint64_t failure = LOAD(stream->failure, RELAXED); /* relaxed: the swap checks it */
    /* seq_cst: pairs with window_failure_at(), for the item and the owner's decision to sleep. */
    while (!failure_dooms(failure, number) &&
           !CAS(stream->failure, failure, number << 32 | (uint32_t)code, SEQ_CST))
        continue;
}
