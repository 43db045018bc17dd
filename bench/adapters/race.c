/* race.c: the timing and the main program of skua-bench-adapters. SKUA_THREADS sets both sides. */
#include "race.h"

#include "harness/support.h"
#include "harness/timing.h"

#include <skua.h>
#include <stdio.h>

#define RACE_NS (1800 * MILLISECOND)
#define TURN_NS (10 * MILLISECOND)
#define SETTLE_NS (500 * MICROSECOND) /* until the other side's threads are asleep */

enum {
    MIN_ROUNDS = 5,
    MAX_ROUNDS = RACE_NS / TURN_NS
};

/* The mean time of a step, in microseconds. */
static double take_turn(struct race race, bool on_skua)
{
    sleep_ns(SETTLE_NS);
    int64_t start = now_ns();
    for (unsigned steps = 1;; steps++) {
        race.step(on_skua, race.arg);
        int64_t elapsed = now_ns() - start;
        if (elapsed >= TURN_NS)
            return (double)elapsed / steps / MICROSECOND;
    }
}

void race_run(struct race race)
{
    take_turn(race, false);
    take_turn(race, true);

    double times[2][MAX_ROUNDS];
    double ratios[MAX_ROUNDS];
    size_t rounds = 0;
    for (int64_t end = now_ns() + RACE_NS; rounds < MIN_ROUNDS || now_ns() < end; rounds++) {
        bool skua_first = rounds % 2;
        times[skua_first][rounds] = take_turn(race, skua_first);
        times[!skua_first][rounds] = take_turn(race, !skua_first);
        ratios[rounds] = times[true][rounds] / times[false][rounds];
    }
    double ratio = sort_for_median(ratios, rounds);
    printf("%-34s %10.1f %10.1f %9.3f  %.3f-%.3f %6zu\n", race.name,
           sort_for_median(times[false], rounds), sort_for_median(times[true], rounds), ratio,
           ratios[rounds / 4], ratios[rounds - 1 - rounds / 4], rounds);
    (void)fflush(stdout);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        fail("usage: [SKUA_THREADS=N] %s", argv[0]);
    if (skua_config_error(NULL))
        fail("%s", skua_config_error(NULL));
    unsigned threads = (unsigned)skua_loop_participants(NULL, NULL);
    printf("Threads: %u. A ratio below 1 means that Skua is faster.\n", threads);
    printf("%-34s %10s %10s %9s  %-11s %6s\n", "", "own, us", "Skua, us", "Skua/own", "quartiles",
           "rounds");
    race_fftw(threads);
    race_jxl(threads);
    return 0;
}
