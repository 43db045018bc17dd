#include "parallel/stream_window.h"

#include "os/cache.h"

#define PREFETCHED_BYTES (32 * CACHE_LINE)

void window_prefetch(const skua_stream *stream, uint64_t begin, uint64_t end)
{
    size_t step = stream->item_stride < CACHE_LINE ? CACHE_LINE / stream->item_stride : 1;
    for (uint64_t i = 0; i < end - begin && i * stream->item_stride < PREFETCHED_BYTES; i += step)
        cache_claim(place_at(stream, begin + i));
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
