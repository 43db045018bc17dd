/* copies.c: short loops back to back, in one process or in several at once.
 *
 * Each copy counts its loops over the same stretch of time, so none is timed while another rests.
 * The copies are forked before any region, as libgomp hangs in a child otherwise.
 */
#include "contestants/openmp/constructs.h"
#include "workloads/checked_loop.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ITEMS = 64,
    ITEM_NS = 250
};

/* After a tenth as long to warm up. */
#define STRETCH_NS (200 * MILLISECOND)
#define QUICK_STRETCH_NS MILLISECOND

/* Loops a nanosecond, from `begin` to the end of the first loop that ends after `end`. */
static double rate_of_loops(const struct contestant *contestant, int64_t begin, int64_t end)
{
    uint32_t steps = GRAIN_STEPS(ITEM_NS);
    struct checked_loop loop = checked_loop_create(contestant, ITEMS, visit_grains, &steps);
    uint64_t counted = 0;
    int64_t now;
    do {
        checked_loop_pass(&loop);
        now = now_ns();
        counted += now > begin;
    } while (now < end);
    checked_loop_finish(&loop);
    return (double)counted / (double)(now - begin);
}

/* The value is the time of a loop, at the copies' mean rate. */
static struct sample measure(const struct contestant *contestant, const struct trial *trial,
                             const void *params)
{
    unsigned copies = *(const unsigned *)params;
    double *rates = mmap(NULL, copies * sizeof *rates, PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (rates == MAP_FAILED)
        fail("no memory for the copies' results");
    int64_t stretch = trial->quick ? QUICK_STRETCH_NS : STRETCH_NS;
    int64_t begin = now_ns() + stretch / 10;
    for (unsigned i = 0; i < copies; i++) {
        pid_t child = fork();
        if (child < 0)
            fail("cannot start a copy");
        if (child == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            rates[i] = rate_of_loops(contestant, begin, begin + stretch);
            _Exit(EXIT_SUCCESS);
        }
    }
    for (int status; wait(&status) > 0;)
        if (status != 0)
            fail("a copy failed");
    double total = 0;
    for (unsigned i = 0; i < copies; i++)
        total += rates[i];
    munmap(rates, copies * sizeof *rates);
    return (struct sample){.value = copies / total / MICROSECOND};
}

static const struct method loop_time = {.unit = "us", .measure = measure};

const struct workload copies_workloads[] = {
    {"one-copy", FAMILY_OPENMP, "static loops of 16 us", &loop_time, &(const unsigned){1}},
    {"two-copies", FAMILY_OPENMP, "static loops of 16 us, in each of two processes", &loop_time,
     &(const unsigned){2}},
    {0},
};
