/* typed_cases.h: typed tasks of many signatures, written so that both C and C++ compile them. */
#ifndef SCHED_TYPED_CASES_H
#define SCHED_TYPED_CASES_H

#include <sched.h>
#include <skua.h>
#include <string.h>

/* As large as an argument or a result may be. */
struct full {
    unsigned char bytes[SKUA_TASK_BYTES];
};

struct point {
    float x;
    float y;
};

/* How many of the tasks below have begun. */
static unsigned begun;

static void note_begun(void)
{
    __atomic_fetch_add(&begun, 1, __ATOMIC_RELAXED);
}

SKUA_TASK(long, fib, (int, n))
{
    if (n < 2)
        return n;
    fib_task first = fib_spawn(n - 1);
    long second = fib(n - 2);
    return fib_sync(first) + second;
}

SKUA_TASK(char, next_letter, (char, letter))
{
    note_begun();
    return (char)(letter + 1);
}

SKUA_TASK(struct point, scale, (struct point, from)(float, factor))
{
    note_begun();
    struct point to = {from.x * factor, from.y * factor};
    return to;
}

SKUA_TASK(long double, weigh, (char, sign)(long double, weight))
{
    note_begun();
    return sign == '-' ? -weight : weight;
}

SKUA_TASK(const char *, skip, (const char *, text)(bool, twice)(size_t, count))
{
    note_begun();
    return text + (twice ? 2 * count : count);
}

SKUA_TASK(long, digits, (char, a)(short, b)(int, c)(long, d)(float, e)(double, f)(unsigned, g))
{
    note_begun();
    return a * 1000000L + b * 100000L + c * 10000L + d * 1000 + (long)e * 100 + (long)f * 10 + g;
}

SKUA_TASK(struct full, reverse, (struct full, from))
{
    note_begun();
    struct full to;
    for (size_t i = 0; i < SKUA_TASK_BYTES; i++)
        to.bytes[i] = from.bytes[SKUA_TASK_BYTES - 1 - i];
    return to;
}

SKUA_VOID_TASK(store, (int *, place)(int, value))
{
    note_begun();
    *place = value;
}

static void store_seven(void *place)
{
    store((int *)place, 7);
}

struct trial {
    bool stolen; /* leave every task to a thief */
    unsigned wrong;
};

/* Spawn one task of each signature and a plain one, and sync them out of order. */
static void try_signatures(void *arg)
{
    struct trial *trial = (struct trial *)arg;
    const char *text = "fork and join";
    struct point corner = {1.5F, -2};
    struct full rising;
    struct full falling;
    for (size_t i = 0; i < SKUA_TASK_BYTES; i++)
        rising.bytes[i] = falling.bytes[SKUA_TASK_BYTES - 1 - i] = (unsigned char)(i + 1);
    int typed_value = 0;
    int plain_value = 0;
    begun = 0;

    skua_task plain;
    next_letter_task letter = next_letter_spawn('a');
    scale_task scaled = scale_spawn(corner, 2);
    weigh_task weighed = weigh_spawn('-', 1.0L / 3);
    skua_spawn(&plain, store_seven, &plain_value);
    skip_task skipped = skip_spawn(text, true, 2);
    digits_task number = digits_spawn(1, 2, 3, 4, 5, 6, 7);
    reverse_task reversed = reverse_spawn(rising);
    store_task stored = store_spawn(&typed_value, 9);
    memset(&rising, 0, sizeof rising); /* the task has its own copy */
    while (trial->stolen && __atomic_load_n(&begun, __ATOMIC_RELAXED) < 8)
        sched_yield();

    trial->wrong += digits_sync(number) != 1234567;
    trial->wrong += next_letter_sync(letter) != 'b';
    store_sync(stored);
    trial->wrong += typed_value != 9;
    trial->wrong += weigh_sync(weighed) != -1.0L / 3;
    struct full result = reverse_sync(reversed);
    corner = scale_sync(scaled);
    trial->wrong += memcmp(&result, &falling, sizeof result) != 0;
    trial->wrong += corner.x != 3 || corner.y != -4;
    skua_sync(&plain);
    trial->wrong += plain_value != 7;
    trial->wrong += skip_sync(skipped) != text + 4;
    trial->wrong += begun != 8;
}

static void replace_by_fib(void *number)
{
    *(long *)number = fib((int)*(long *)number);
}

#endif
