#include "observe/governor.h"

#include <skua/sizing.h>

#define FEWEST_SAMPLES 8
#define DEAD_BAND 0.08

/* Growth has paid if it bought this share of the throughput that it should have. */
#define LEAST_RETURN 0.1
/* Noise would drown the return on less than this. */
#define LEAST_GROWTH_JUDGED 1.5
#define FIRST_CAP (30 * SECOND)
#define MOST_DOUBLINGS 6

static size_t nearer(size_t a, size_t b, size_t size)
{
    return (a < b) == (a > size) ? a : b;
}

/* 1, 0 or -1: whether `advice` lies above, in or below the dead band. */
static int direction(size_t advice, size_t size)
{
    double ratio = (double)advice / (double)size;
    return (ratio > 1 + DEAD_BAND) - (ratio < 1 - DEAD_BAND);
}

static bool jobs_have_changed(struct showing then, struct showing now)
{
    return now.job_ns * 2 > then.job_ns * 3 || now.job_ns * 3 < then.job_ns * 2;
}

/* G4. Small steps are judged together, once they add up. */
static bool growth_has_failed(struct governor *governor, struct showing after, int64_t now)
{
    struct showing before = governor->before_growth;
    double growth = before.size > 0 ? (double)after.size / (double)before.size : 0;
    if (growth < LEAST_GROWTH_JUDGED)
        return false;
    governor->before_growth.size = 0;
    if (after.jobs_per_second >= before.jobs_per_second * (1 + LEAST_RETURN * (growth - 1))) {
        governor->caps_in_a_row = 0;
        return false;
    }
    governor->cap = before;
    governor->cap_ends = now + (FIRST_CAP << governor->caps_in_a_row);
    governor->caps_in_a_row += governor->caps_in_a_row < MOST_DOUBLINGS;
    return true;
}

static size_t apply_cap(struct governor *governor, struct showing showing, size_t advice,
                        int64_t now)
{
    struct showing *cap = &governor->cap;
    if (now >= governor->cap_ends || jobs_have_changed(*cap, showing))
        cap->size = 0;
    return cap->size > 0 && advice > cap->size ? cap->size : advice;
}

static size_t decide(struct governor *governor, struct showing showing, size_t advice, bool backlog,
                     int64_t now)
{
    size_t size = showing.size;
    if (!backlog) /* throughput now says how many jobs there are, not what the pool can do */
        governor->before_growth.size = 0;
    if (growth_has_failed(governor, showing, now))
        return governor->cap.size;

    size_t last = governor->last_advice;
    advice = governor->last_advice = apply_cap(governor, showing, advice, now);
    int way = direction(advice, size);
    if (way <= 0) /* the advice is not running away */
        governor->before_growth.size = 0;
    if (way == 0 || last == 0 || direction(last, size) != way || (way > 0 && !backlog))
        return size;
    if (way > 0 && governor->before_growth.size == 0)
        governor->before_growth = showing;
    return nearer(advice, last, size);
}

static uint64_t turned_away(const skua_stats *stats)
{
    return stats->refused + stats->dropped + stats->caller_ran;
}

static bool has_backlog(const skua_stats *stats, const skua_stats *since)
{
    return (stats->waiting_jobs > 0 && since->waiting_jobs > 0) ||
           turned_away(stats) > turned_away(since);
}

size_t governor_review(struct governor *governor, const skua_stats *stats, size_t size, int64_t now)
{
    const skua_stats *since = &governor->window;
    bool is_first = governor->window_start == 0;
    /* Until each thread has had time to finish a job, the quick ones are too many in the sample. */
    if (!is_first && (stats->sampled.jobs - since->sampled.jobs < FEWEST_SAMPLES ||
                      stats->completed - since->completed < stats->active_jobs))
        return size;

    size_t chosen = size;
    skua_advice advice;
    if (!is_first && !governor->settling &&
        skua_advise(stats, since, 1, stats->max_threads, &advice) == SKUA_OK) {
        double seconds = (double)(now - governor->window_start) / SECOND;
        struct showing showing = {size, (double)(stats->completed - since->completed) / seconds,
                                  advice.wait_ns + advice.compute_ns};
        size_t core = stats->core_threads;
        chosen = decide(governor, showing, advice.threads > core ? advice.threads : core,
                        has_backlog(stats, since), now);
    }
    governor->settling = chosen != size;
    if (governor->settling)
        governor->last_advice = 0;
    governor->window = *stats;
    governor->window_start = now;
    return chosen;
}
