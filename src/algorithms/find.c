#include "algorithms/find.h"

#include "parallel/loop.h"

/* relaxed throughout: the loop's start and end order all that matters. A thread that misses a new
 * match only searches for longer. */
struct finder {
    CACHE_ALIGNED size_t (*search)(size_t begin, size_t end, void *arg);
    void *arg;
    size_t end;
    ATOMIC(size_t) lowest; /* of the matches so far, or `end` */

    CACHE_ALIGNED ATOMIC(size_t) next; /* the lowest index that has not been drawn */
};

static void note_match(struct finder *finder, size_t match)
{
    size_t lowest = LOAD(finder->lowest, RELAXED);
    while (match < lowest && !CAS(finder->lowest, lowest, match, RELAXED))
        continue;
}

static void search_next(size_t piece_begin, size_t piece_end, void *arg)
{
    struct finder *finder = arg;
    if (LOAD(finder->lowest, RELAXED) != finder->end)
        return;
    size_t length = piece_end - piece_begin;
    size_t begin = FETCH_ADD(finder->next, length, RELAXED);
    size_t end = begin + length;
    size_t step = length / FIND_STEPS_PER_PIECE;
    step = step > FIND_SHORTEST_RANGE ? step : FIND_SHORTEST_RANGE;
    while (begin < end && begin < LOAD(finder->lowest, RELAXED)) {
        size_t step_end = begin + least(step, end - begin);
        size_t match = finder->search(begin, step_end, finder->arg);
        if (match < step_end)
            note_match(finder, match);
        begin = step_end;
    }
}

size_t find_run(struct sched *sched, size_t begin, size_t end,
                size_t (*search)(size_t begin, size_t end, void *arg), void *arg)
{
    if (begin >= end)
        return end;
    struct finder finder = {search, arg, end, .lowest = end, .next = begin};
    struct loop_spec wave = {
        .end = begin,
        .plain_body = search_next,
        .arg = &finder,
        .user_arg = arg,
        .identity = (uintptr_t)search,
    };
    unsigned shift = 0;
    while ((end - begin) >> shift >> FIND_WAVE_SHIFT >= FIND_SHORTEST_RANGE)
        shift += FIND_WAVE_SHIFT;
    for (; wave.end < end && LOAD(finder.lowest, RELAXED) == end; shift -= FIND_WAVE_SHIFT) {
        wave.begin = wave.end;
        wave.end = begin + ((end - begin) >> shift);
        loop_run(sched, &wave);
    }
    return LOAD(finder.lowest, RELAXED);
}
