#include "driver/cpus.h"

#include "harness/support.h"
#include "harness/timing.h"

#include <errno.h>
#include <math.h>
#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>

enum {
    TRIPS_PER_BATCH = 64,
    MAX_BATCHES = 256
};

enum ball {
    SERVED,
    RETURNED,
    GAME_OVER
};

/* The first call comes before any thread is pinned, and before the driver has a second thread. */
static const cpu_set_t *allowed_cpus(void)
{
    static cpu_set_t allowed;
    if (CPU_COUNT(&allowed) == 0 && sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        fail("cannot read the allowed CPUs: %s", strerror(errno));
    return &allowed;
}

static void run_on(const cpu_set_t *cpus)
{
    if (sched_setaffinity(0, sizeof *cpus, cpus) != 0)
        fail("cannot choose a CPU: %s", strerror(errno));
}

void pin_thread(unsigned place)
{
    const cpu_set_t *allowed = allowed_cpus();
    cpu_set_t chosen;
    CPU_ZERO(&chosen);
    for (size_t cpu = 0, seen = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, allowed) && seen++ == place)
            CPU_SET(cpu, &chosen);
    run_on(&chosen);
}

void unpin_thread(void)
{
    run_on(allowed_cpus());
}

/* All accesses are relaxed: the ball publishes nothing but itself. */
static struct {
    alignas(CACHE_LINE) _Atomic enum ball ball;
} court;

static enum ball watch(void)
{
    return atomic_load_explicit(&court.ball, memory_order_relaxed);
}

static void hit(enum ball ball)
{
    atomic_store_explicit(&court.ball, ball, memory_order_relaxed);
}

static void *return_serves(void *unused)
{
    for (enum ball ball; (ball = watch()) != GAME_OVER;)
        if (ball == SERVED)
            hit(RETURNED);
    return unused;
}

static double time_trips(unsigned trips)
{
    int64_t start = now_ns();
    for (unsigned i = 0; i < trips; i++) {
        hit(SERVED);
        while (watch() != RETURNED) {
        }
    }
    return (double)(now_ns() - start) / trips;
}

double round_trip_ns(void)
{
    if (CPU_COUNT(allowed_cpus()) < 2)
        return NAN;
    hit(RETURNED);
    pin_thread(1);
    pthread_t partner = start_thread(return_serves, NULL);
    pin_thread(0);
    time_trips(1); /* until the partner runs */

    double batches[MAX_BATCHES];
    size_t count = 0;
    int64_t deadline = now_ns() + MILLISECOND;
    do
        batches[count++] = time_trips(TRIPS_PER_BATCH);
    while (count < MAX_BATCHES && now_ns() < deadline);

    hit(GAME_OVER);
    pthread_join(partner, NULL);
    unpin_thread();
    return sort_for_median(batches, count);
}
