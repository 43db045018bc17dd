#include "os/doorbell.h"

#include "os/clock.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int read_clock(const struct ck_ec_ops *ops, struct timespec *now)
{
    (void)ops;
    return clock_gettime(CLOCK_MONOTONIC, now);
}

/* ck_ec asks for a series of growing naps, which overshoot a deadline and wake an idle thread.
 * Only its single-producer mode needs them, so sleep until the caller's own deadline instead. */
static void futex_wait(const struct ck_ec_wait_state *state, const uint32_t *word,
                       uint32_t expected, const struct timespec *nap)
{
    (void)nap;
    int saved_errno = errno;
    syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected, state->data, NULL,
            FUTEX_BITSET_MATCH_ANY);
    errno = saved_errno;
}

static void futex_wake(const struct ck_ec_ops *ops, const uint32_t *word)
{
    (void)ops;
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

static const struct ck_ec_ops futex_ops = {
    .gettime = read_clock,
    .wait32 = futex_wait,
    .wake32 = futex_wake,
    .busy_loop_iter = 1, /* callers have done their own spinning, bounded by time */
};

static const struct ck_ec_mode many_ringers = {.ops = &futex_ops, .single_producer = false};

uint32_t doorbell_ticket(const struct doorbell *bell)
{
    return ck_ec32_value(&bell->count);
}

bool doorbell_wait(struct doorbell *bell, uint32_t ticket, int64_t deadline)
{
    struct timespec until = {.tv_sec = deadline / SECOND, .tv_nsec = deadline % SECOND};
    struct timespec *limit = deadline == NEVER ? NULL : &until;
    return ck_ec32_wait_pred(&bell->count, &many_ringers, ticket, NULL, limit, limit) == 0;
}

void doorbell_ring(struct doorbell *bell)
{
    ck_ec32_inc(&bell->count, &many_ringers);
}
