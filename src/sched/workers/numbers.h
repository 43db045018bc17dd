/* numbers.h: the numbers that a pool's workers have. A new worker takes the least that is free, so
 * thread names and the labels of metrics stay below the pool's peak size. Under the scheduler's
 * lock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All free when zeroed. */
struct numbers {
    uint64_t *taken; /* a bit for each */
    size_t words;
};

/* False if memory has run out. */
bool numbers_take(struct numbers *numbers, size_t *number);

void numbers_give_back(struct numbers *numbers, size_t number);

void numbers_destroy(struct numbers *numbers);
