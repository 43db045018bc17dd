/* grain.h: how much of a loop to take at a time.
 *
 * A piece cannot be shared once its body has been called, so pieces should be short. Each costs
 * some tens of nanoseconds, so they should be long. Two things settle it: how long the last piece
 * took, and how long a unit took when the same body last ran. The second is only a guess; a wrong
 * one costs balance in a single loop, which corrects it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For one loop. Sizes are in units. */
struct auto_grain {
    uint32_t longest;  /* so that a clump of costly items is spread over many pieces */
    uint32_t shortest; /* towards the end of a range, where pieces shrink */
    bool brief;        /* likely to end before help could arrive */
    bool timed;        /* reading the clock is a third of a brief loop's cost, so most go without */
    int64_t delay_ns;  /* for team_delay() */
};

struct auto_grain grain_for(uintptr_t body, uint32_t units, size_t participants);

/* The size of the next piece, given that the last one of `size` took `elapsed_ns`. */
uint32_t grain_next(const struct auto_grain *auto_grain, uint32_t size, int64_t elapsed_ns);

/* Remember that `units` took `busy_ns`, summed over all participants. */
void grain_learn(const struct auto_grain *auto_grain, uintptr_t body, uint32_t units,
                 int64_t busy_ns);
