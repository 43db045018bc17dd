/* Timed waits on an event count, against a clock that moves only while the thread sleeps. */
#include "os/event_count.h"
#include "os/clock.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <linux/futex.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <time.h>

static int64_t now;
static unsigned sleeps;

int __wrap_clock_gettime(clockid_t clock, struct timespec *time);
int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    cr_assert_eq(clock, CLOCK_MONOTONIC);
    *time = (struct timespec){.tv_sec = now / SECOND, .tv_nsec = now % SECOND};
    return 0;
}

long __wrap_syscall(long number, ...);
long __wrap_syscall(long number, ...)
{
    va_list arguments;
    va_start(arguments, number);
    (void)va_arg(arguments, const uint32_t *);
    int operation = va_arg(arguments, int);
    (void)va_arg(arguments, uint32_t);
    const struct timespec *until = va_arg(arguments, const struct timespec *);
    va_end(arguments);

    cr_assert(number == SYS_futex && operation == FUTEX_WAIT_BITSET_PRIVATE && until);
    cr_assert_eq(++sleeps, 1);
    now = until->tv_sec * SECOND + until->tv_nsec;
    errno = ETIMEDOUT;
    return -1;
}

static void time_out(int64_t start, int64_t deadline)
{
    struct event_count event_count = {0};
    now = start;
    sleeps = 0;
    cr_assert_not(event_count_wait(&event_count, event_count_epoch(&event_count), deadline));
}

static const int64_t starts[] = {0, 100 * MILLISECOND, SECOND - 1, SECOND, 86400 * SECOND};

Test(event_count, a_timed_wait_is_one_sleep_to_its_deadline_however_young_the_clock)
{
    static const int64_t spans[] = {1, MILLISECOND, SECOND, 3600 * SECOND};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++) {
        for (size_t j = 0; j < sizeof spans / sizeof *spans; j++) {
            time_out(starts[i], starts[i] + spans[j]);
            cr_assert_eq(now, starts[i] + spans[j]);
        }
    }
}

Test(event_count, a_deadline_that_has_passed_takes_no_sleep)
{
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++) {
        const int64_t deadlines[] = {starts[i], starts[i] - 1, 0, -SECOND, INT64_MIN};
        for (size_t j = 0; j < sizeof deadlines / sizeof *deadlines; j++) {
            time_out(starts[i], deadlines[j]);
            cr_assert_eq(sleeps, 0);
        }
    }
}
