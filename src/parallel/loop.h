/* loop.h: the one way in which a range is shared out. Every loop and algorithm runs on it.
 *
 * Each participant holds a range in one word. It takes pieces from the front, and one whose range
 * is empty takes the back half of another's. Both are a compare-and-swap, so a range can be split
 * while its holder is deep in a body, or has left.
 */
#pragma once

#include "sched/sched.h"

#include <skua/loop.h>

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
    /* The user's own function, under which the cost of an item is remembered. */
    uintptr_t identity;
    struct loop_options options;
    void *progress_arg;
};

/* `sched` may be NULL, here and below, for a caller that has to work alone. */
size_t loop_participants(struct sched *sched, size_t max_participants);

/* 0, or the first code that ended the loop. */
int loop_run(struct sched *sched, const struct loop_spec *spec);
