#include "sched/workers/numbers.h"

#include <stdlib.h>

#define WORD_BITS 64

bool numbers_take(struct numbers *numbers, size_t *number)
{
    size_t word = 0;
    while (word < numbers->words && numbers->taken[word] == UINT64_MAX)
        word++;
    if (word == numbers->words) {
        uint64_t *taken = reallocarray(numbers->taken, word + 1, sizeof *taken);
        if (!taken)
            return false;
        taken[word] = 0;
        *numbers = (struct numbers){taken, word + 1};
    }
    size_t bit = (size_t)__builtin_ctzll(~numbers->taken[word]);
    numbers->taken[word] |= UINT64_C(1) << bit;
    *number = word * WORD_BITS + bit;
    return true;
}

void numbers_give_back(struct numbers *numbers, size_t number)
{
    numbers->taken[number / WORD_BITS] &= ~(UINT64_C(1) << number % WORD_BITS);
}

void numbers_destroy(struct numbers *numbers)
{
    free(numbers->taken);
}
