/* The shipped lock of four bytes.
 *
 * Bounds: three or four threads take one of two locks twice each. The locks share a bucket. A spin
 * is one look, so that threads often sleep, and a lost wake-up shows as a deadlock.
 * Schedules and stale reads are sampled, not enumerated.
 */
#include "seam.hpp"

#define LOCK_BUCKET_BITS 1
#define LOCK_SPIN_NS 1

#include "os/process.h"
#undef IN_FORKED_CHILD
#define IN_FORKED_CHILD(handler) [[maybe_unused]] static const auto fork_handler = handler;

#include "sync/word_lock.c"

/* Parkers change hands, so a late notification may reach another sleeper. */
static struct event_count parkers[model::max_threads];
static bool is_taken[model::max_threads];

struct parking parking_begin(void)
{
    unsigned place = 0;
    while (is_taken[place])
        place++;
    is_taken[place] = true;
    MODEL_REACHED("a thread is about to sleep");
    return {nullptr, &parkers[place], nullptr};
}

void parking_end(struct parking parking)
{
    is_taken[parking.event_count - parkers] = false;
}

struct spin spin_begin(void)
{
    return {};
}

void spin_for(struct spin *spin, int64_t span)
{
    model::step();
    spin->now += span;
}

namespace
{

template <bool has_membarrier> struct contention : model::scenario {
    word_lock words[16];
    word_lock *locks[2] = {&words[0], &words[1]};
    unsigned counts[2];

    contention()
    {
        memset(buckets, 0, sizeof buckets);
        memset(word_lock_flags, 0, sizeof word_lock_flags);
        memset(parkers, 0, sizeof parkers);
        model::os.has_membarrier = has_membarrier;
        while (word_lock_bucket(locks[1]) != word_lock_bucket(locks[0]))
            locks[1]++;
    }

    void thread(unsigned) override
    {
        for (int round = 0; round < 2; round++) {
            unsigned which = model::random(3) == 0;
            word_lock_acquire(locks[which]);
            unsigned before = counts[which];
            model::writes(&counts[which]);
            model::step();
            MODEL_CHECK(counts[which]++ == before);
            word_lock_release(locks[which]);
        }
    }

    void after() override
    {
        size_t index = word_lock_bucket(locks[0]);
        MODEL_CHECK(!buckets[index].first && !word_lock_flags[index]);
    }
};

using three_threads = contention<true>;
using four_threads = contention<true>;
using without_membarrier = contention<false>;
MODEL(three_threads, 3, 10000);
MODEL(four_threads, 4, 5000);
MODEL(without_membarrier, 3, 3000);

} // namespace
