/* fixed_team.c: the least that a loop can cost, with no balancing and no sleep.
 *
 * Each member has the same share every time. One store starts them all, and they report up a tree.
 */
#include "workload.h"

#include "manycore/machine.h"

#include <stdatomic.h>

enum {
    FAN_IN = 4
};

static struct {
    alignas(CACHE_LINE) atomic_uint round;
    size_t count;
    range_fn *body;
    void *arg;
} order;

static struct {
    alignas(CACHE_LINE) atomic_uint round;
} finished[MAX_THREADS];

/* acquire: pairs with the release of that round, by the leader or by a child. */
static void await_round(atomic_uint *word, unsigned round)
{
    while (atomic_load_explicit(word, memory_order_acquire) != round)
        machine_pause();
}

static void do_share(size_t member, unsigned round)
{
    size_t members = setting.cores;
    order.body(order.count * member / members, order.count * (member + 1) / members, order.arg);
    size_t first_child = member * FAN_IN + 1;
    for (size_t child = first_child; child < first_child + FAN_IN && child < members; child++)
        await_round(&finished[child].round, round);
    atomic_store_explicit(&finished[member].round, round, memory_order_release);
}

static void *serve(void *member)
{
    for (unsigned round = 1;; round++) {
        await_round(&order.round, round);
        do_share((uintptr_t)member, round);
    }
    return NULL;
}

static void start(const struct trial *trial)
{
    for (uintptr_t member = 1; member < trial->threads; member++)
        start_thread(serve, (void *)member);
}

static void loop(size_t count, range_fn *body, void *arg)
{
    /* relaxed: only the leader writes it. */
    unsigned round = atomic_load_explicit(&order.round, memory_order_relaxed) + 1;
    order.count = count;
    order.body = body;
    order.arg = arg;
    atomic_store_explicit(&order.round, round, memory_order_release);
    do_share(0, round);
}

struct contestant fixed_team(void)
{
    return (struct contestant){.start = start, .loop = loop};
}
