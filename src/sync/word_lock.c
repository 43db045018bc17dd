#include "sync/word_lock.h"

#include "os/barrier.h"
#include "os/event_count.h"
#include "os/process.h"
#include "sync/parking_lot.h"
#include "sync/spin.h"
#include "sync/tuning.h"

#define BUCKETS (1 << LOCK_BUCKET_BITS)

/* On the stack of the thread that sleeps. */
struct sleeper {
    struct sleeper *next;
    const struct word_lock *lock;
    struct event_count *event_count; /* a parker's, which outlives the sleeper */
};

/* Ready when zeroed, as a mutex is in every C library for Linux. */
struct bucket {
    pthread_mutex_t mutex; /* guards the rest, and writing the bucket's flag */
    struct sleeper *first;
    bool is_fenced; /* since the flag was set */
};

static struct bucket buckets[BUCKETS];

CACHE_ALIGNED ATOMIC(bool) word_lock_flags[BUCKETS];

static void forget_sleepers(void)
{
    for (size_t i = 0; i < BUCKETS; i++) {
        buckets[i] = (struct bucket){0};
        STORE(word_lock_flags[i], false, RELAXED);
    }
}
IN_FORKED_CHILD(forget_sleepers)

/* relaxed: word_lock_try() does the acquiring, and WL1 the rest. */
static bool looks_held(const struct word_lock *lock)
{
    return LOAD(lock->is_held, RELAXED);
}

/* Returns until when it may sleep. */
static int64_t enlist(struct sleeper *sleeper)
{
    size_t index = word_lock_bucket(sleeper->lock);
    struct bucket *bucket = &buckets[index];
    barrier_setup();
    pthread_mutex_lock(&bucket->mutex);
    if (!bucket->first) {
        STORE(word_lock_flags[index], true, RELAXED); /* WL1 */
        bucket->is_fenced = barrier_available() && barrier_all_threads();
    }
    struct sleeper **link = &bucket->first;
    while (*link)
        link = &(*link)->next;
    *link = sleeper;
    int64_t deadline = bucket->is_fenced ? NEVER : clock_now() + UNFENCED_SLEEP_NS;
    pthread_mutex_unlock(&bucket->mutex);
    return deadline;
}

/* Take `sleeper` off the list, or with NULL the lock's first. Returns how to wake it, or NULL if it
 * was not there. */
static struct event_count *delist(const struct word_lock *lock, const struct sleeper *sleeper)
{
    size_t index = word_lock_bucket(lock);
    struct bucket *bucket = &buckets[index];
    struct event_count *event_count = NULL;
    pthread_mutex_lock(&bucket->mutex);
    struct sleeper **link = &bucket->first;
    while (*link && (sleeper ? *link != sleeper : (*link)->lock != lock))
        link = &(*link)->next;
    if (*link) {
        event_count = (*link)->event_count;
        *link = (*link)->next;
        if (!bucket->first)
            STORE(word_lock_flags[index], false, RELAXED);
    }
    pthread_mutex_unlock(&bucket->mutex);
    return event_count;
}

static void sleep_while_held(const struct word_lock *lock)
{
    struct parking parking = parking_begin();
    struct sleeper self = {NULL, lock, parking.event_count};
    uint32_t epoch = event_count_epoch(self.event_count);
    int64_t deadline = enlist(&self);
    if (looks_held(lock))
        event_count_wait(self.event_count, epoch, deadline);
    delist(lock, &self);
    parking_end(parking);
}

/* Each look takes the lock's cache line from its holder, and with it often the data. So the looks
 * are spaced by a part of the time waited, which bounds how late they can be. */
static bool spin_to_acquire(struct word_lock *lock)
{
    struct spin spin = spin_begin();
    while (!spin_exceeds(&spin, LOCK_SPIN_NS)) {
        spin_for(&spin, SHORTEST_GAP + (spin.now - spin.since) / LOCK_LATENESS);
        if (!looks_held(lock) && word_lock_try(lock))
            return true;
    }
    return false;
}

void word_lock_wait(struct word_lock *lock)
{
    while (!spin_to_acquire(lock))
        sleep_while_held(lock);
}

void word_lock_wake(const struct word_lock *lock)
{
    struct event_count *event_count = delist(lock, NULL);
    if (event_count)
        event_count_notify(event_count);
}
