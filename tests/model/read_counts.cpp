/* The shipped counted read sections.
 *
 * Bounds: up to three readers on two lines, so that two share their counts, with two sections each.
 * One or two waiters each replace an object, wait, and overwrite it. Schedules and stale reads are
 * sampled, not enumerated.
 */
#include "seam.hpp"

#define LINES 2

#include "os/thread_local.h"
#undef THREAD_LOCAL
#define THREAD_LOCAL __attribute__((section("model_locals")))

/* Only a waiter backs off, and it has just opened the other side. */
static void let_side_drain(const unsigned *open_side);
#define backoff_wait(backoff) ((void)(backoff), let_side_drain(&line->open_side))

#include "os/read_counts.c"

static void let_side_drain(const unsigned *open_side)
{
    unsigned opened = *open_side;
    model::yield();
    MODEL_CHECK(*open_side == opened); /* or else readers could keep it waiting for ever */
    MODEL_REACHED("a waiter meets a reader");
}

namespace
{

template <unsigned waiters> struct grace_periods : model::scenario {
    int objects[1 + waiters];
    ATOMIC(unsigned) published;

    grace_periods()
    {
        memset(lines, 0, sizeof lines);
        memset(&waiters_lock, 0, sizeof waiters_lock);
        lines_handed_out = 0;
    }

    void read()
    {
        read_counts_enter();
        if (!own.is_first)
            MODEL_REACHED("two readers share a side");
        const int *object = &objects[LOAD(published, ACQUIRE)];
        read_counts_enter();
        read_counts_leave();
        model::step();
        model::reads(object);
        read_counts_leave();
    }

    void thread(unsigned me) override
    {
        model::clear_thread_locals();
        if (me < waiters) {
            const int *retired = &objects[EXCHANGE(published, 1 + me, RELEASE)];
            read_counts_wait();
            model::writes(retired);
        } else {
            read();
            read();
        }
    }
};

using one_waiter = grace_periods<1>;
using two_waiters = grace_periods<2>;
MODEL(one_waiter, 4, 20000);
MODEL(two_waiters, 5, 10000);

} // namespace
