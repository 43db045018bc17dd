#include "parallel/loop.h"

#include "parallel/pace.h"
#include "parallel/series.h"
#include "parallel/shared_loop.h"
#include "sched/steal/fork.h"

/* Each takes a cache line of every team's record. */
#define MOST_SPARE_SHARES 1024

/* A loop that has taken far longer than was expected is shared after all, unless this is false. */
static bool share_the_rest(struct loop *loop, uint32_t last_size, int64_t last_ns)
{
    uint64_t left = loop->units.count - loop->done_alone;
    struct estimate rest = {.work_ns =
                                (int64_t)(least((uint64_t)last_ns, SECOND) * left / last_size),
                            .is_clumped = true};
    return loop->most_participants > 1 &&
           shared_loop_run(loop, series_homes_for(rest.work_ns, loop->width), &rest);
}

static void run_alone(void *arg)
{
    struct loop *loop = arg;
    struct units units = loop->units;
    struct grain grain = grain_of(&loop->estimate, units.count, 1);
    struct range rest = {0, units.count};
    struct pace pace = {0};
    for (int64_t start = rough_clock_now();;) {
        uint32_t size = pace_next(&pace, grain, range_length(rest));
        struct range piece = {rest.first, range_cut(rest, size)};
        size = range_length(piece);
        loop->code = loop_run_piece(loop->spec, units, piece, 0);
        int64_t elapsed_ns = rough_clock_since(&start);
        loop->work_ns += elapsed_ns;
        loop->is_clumped |= grain_has_overrun(grain, size, elapsed_ns);
        loop->done_alone = rest.first = piece.end;
        if (loop->code == 0 && loop_is_due_to_report(loop))
            loop->code = loop_report(loop, rest.first);
        if (rest.first == rest.end || loop->code != 0 ||
            (loop->work_ns > 2 * loop->estimate.work_ns + WORTH_SHARING_NS &&
             share_the_rest(loop, size, elapsed_ns)))
            return;
        pace_note(&pace, size, elapsed_ns);
    }
}

static void run_whole(void *arg)
{
    struct loop *loop = arg;
    loop->code = loop_run_piece(loop->spec, loop->units, (struct range){0, loop->units.count}, 0);
}

/* Inside a recursion a frame would cost more than a short loop does, because it offers the thread's
 * tasks to thieves, and their syncs are then slow. */
static inline void run_on_caller(struct loop *loop, void (*run)(void *))
{
    if (fork_is_set_up_for(loop->sched))
        run(loop);
    else if (loop->estimate.work_ns > 0 && loop->estimate.work_ns < WORTH_SHARING_NS)
        visit_run_briefly(loop->sched, run, loop);
    else
        visit_run(loop->sched, run, loop);
}

size_t loop_participants(struct sched *sched, size_t max_participants)
{
    size_t width = sched ? default_size_for_loop(sched) : 1;
    return max_participants - 1 < width ? max_participants : width; /* 0 wraps round */
}

size_t loop_with_stand_ins(struct sched *sched, size_t width)
{
    /* A visitor that blocks needs no spare: a worker takes its place. */
    return width + 1 + least(sched_spare_cap(sched), MOST_SPARE_SHARES);
}

static struct units units_of(const struct loop_spec *spec)
{
    size_t items = spec->end - spec->begin;
    size_t size = (items >> 32) + 1;
    size = size > spec->options.grain ? size : spec->options.grain;
    size_t count = size == 1 ? items : items / size;
    return (struct units){size, count > 0 ? (uint32_t)count : 1};
}

/* A body that is given an index may have scratch space only for the width, unless the program has
 * allowed more participants and has never asked how many there will be. */
static size_t most_participants(struct sched *sched, const struct loop_spec *spec, size_t width)
{
    size_t cap = spec->options.max_participants;
    if (!sched || (spec->body && (cap == 0 || default_size_has_answered(sched))))
        return width;
    return least(loop_with_stand_ins(sched, width), cap > 0 ? cap : SIZE_MAX);
}

int loop_run(struct sched *sched, const struct loop_spec *spec)
{
    if (spec->begin >= spec->end)
        return 0;
    size_t width = least(loop_participants(sched, spec->options.max_participants), MOST_SHARES);
    struct loop loop = {sched, spec, units_of(spec), .width = (uint32_t)width};
    loop.most_participants = (uint32_t)least(most_participants(sched, spec, width),
                                             least(loop.units.count, MOST_SHARES));
    loop.progress_due = spec->options.progress ? clock_now() + PROGRESS_INTERVAL : NEVER;
    if (loop.most_participants == 1 && !spec->options.progress) {
        run_on_caller(&loop, run_whole);
        return loop.code;
    }

    loop.estimate =
        grain_estimate(spec->identity, spec->length > 0 ? spec->length : spec->end - spec->begin);
    uint32_t homes = loop.most_participants > 1 ? series_choose(&loop.estimate, width) : 0;
    loop.was_deserted = homes > 0 && series_was_deserted(&loop.estimate);
    int64_t start = homes > 0 ? rough_clock_now() : 0;
    if (homes > 0 && shared_loop_run(&loop, homes, &loop.estimate)) {
        series_note(&loop.estimate, rough_clock_since(&start), loop.was_deserted);
    } else {
        run_on_caller(&loop, run_alone);
        series_note(&loop.estimate, loop.work_ns, false);
    }
    if (loop.code == 0)
        grain_learn(&loop.estimate, loop.work_ns, loop.is_clumped);
    return loop.code;
}
