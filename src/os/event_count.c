#include "os/event_count.h"

#include "os/clock.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static struct timespec kernel_time(int64_t time)
{
    return (struct timespec){.tv_sec = time / SECOND, .tv_nsec = time % SECOND};
}

/* ck_ec takes any deadline in its clock's first second for past, so its clock runs a second ahead.
 * The kernel's is that young in a fast-booting machine or a new time namespace. */
static struct timespec ck_time(int64_t time)
{
    struct timespec ahead = kernel_time(time);
    ahead.tv_sec++;
    return ahead;
}

static int read_clock(const struct ck_ec_ops *ops, struct timespec *now)
{
    (void)ops;
    *now = ck_time(clock_now());
    return 0;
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

static const struct ck_ec_mode many_notifiers = {.ops = &futex_ops, .single_producer = false};

uint32_t event_count_epoch(const struct event_count *event_count)
{
    return ck_ec32_value(&event_count->count);
}

bool event_count_wait(struct event_count *event_count, uint32_t epoch, int64_t deadline)
{
    struct timespec for_futex = kernel_time(deadline);
    struct timespec for_ck = ck_time(deadline);
    bool is_timed = deadline != NEVER;
    return ck_ec32_wait_pred(&event_count->count, &many_notifiers, epoch, NULL,
                             is_timed ? &for_futex : NULL, is_timed ? &for_ck : NULL) == 0;
}

void event_count_notify(struct event_count *event_count)
{
    ck_ec32_inc(&event_count->count, &many_notifiers);
}
