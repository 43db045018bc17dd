/* loop_spec.h: what a loop is asked to do, and how far it has got. */
#pragma once

#include "parallel/grain.h"
#include "sched/teams/shares.h"

#include <skua/loop.h>

#define PROGRESS_INTERVAL (100 * MILLISECOND)

/* skua_loop_options without its reserved_, which every loop would copy. Zero is the default. */
struct loop_options {
    size_t grain;
    size_t max_participants;
    int (*progress)(size_t done, size_t total, void *arg);
};

struct loop_spec {
    size_t begin;
    size_t end;
    int (*body)(size_t begin, size_t end, size_t participant, void *arg);
    void (*plain_body)(size_t begin, size_t end, void *arg); /* if there is no `body` */
    void *arg;
    void *user_arg;     /* if `arg` leads to it: only to be fetched early */
    uintptr_t identity; /* the user's own function, under which the cost is remembered */
    size_t length;      /* of the user's own range, if that is not the loop's; or 0 */
    struct loop_options options;
};

/* A loop counts in units, so that both ends of a range fit in a word. A unit is `grain` items, or
 * more in a range of over 2^32; the last one takes the remainder too. */
struct units {
    size_t size;
    uint32_t count;
};

/* What the caller knows. */
struct loop {
    struct sched *sched;
    const struct loop_spec *spec;
    struct units units;
    uint32_t width;
    uint32_t most_participants;
    struct estimate estimate;
    uint32_t done_alone;
    int64_t work_ns;
    bool is_clumped;
    bool was_deserted; /* nobody came to help: with this one once it is over, until then the last */
    int64_t progress_due;
    int code;
};

static inline int loop_run_piece(const struct loop_spec *spec, struct units units,
                                 struct range piece, size_t participant)
{
    size_t begin = spec->begin + piece.first * units.size;
    size_t end = piece.end == units.count ? spec->end : spec->begin + piece.end * units.size;
    if (spec->body)
        return spec->body(begin, end, participant, spec->arg);
    spec->plain_body(begin, end, spec->arg);
    return 0;
}

static inline bool loop_is_due_to_report(const struct loop *loop)
{
    return loop->progress_due != NEVER && clock_now() >= loop->progress_due;
}

static inline int loop_report(struct loop *loop, uint64_t units_done)
{
    const struct loop_spec *spec = loop->spec;
    size_t total = spec->end - spec->begin;
    loop->progress_due = clock_now() + PROGRESS_INTERVAL;
    return spec->options.progress(
        units_done == loop->units.count ? total : units_done * loop->units.size, total, spec->arg);
}
