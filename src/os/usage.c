#include "os/usage.h"

#include "os/clock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* The file holds the time on a CPU, the time on a run queue, and a count of turns. A kernel that
 * keeps none of them has no such file, or fills it with zeros. It is opened each time, since a
 * descriptor for each worker could use up the program's allowance. */
static int64_t read_run_queue(void)
{
    int file = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return USAGE_UNKNOWN;
    char text[80] = "";
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);

    long long fields[3];
    char *rest = text;
    for (int i = 0; i < 3; i++)
        fields[i] = strtoll(rest, &rest, 10);
    return length > 0 && fields[2] > 0 ? fields[1] : USAGE_UNKNOWN;
}

static void read_switches(struct usage *usage)
{
    struct rusage counts = {0};
    getrusage(RUSAGE_THREAD, &counts);
    usage->sleeps = counts.ru_nvcsw;
    usage->preemptions = counts.ru_nivcsw;
}

struct usage usage_before(void)
{
    /* Reading this clock lets the kernel notice that our turn is over. Have that happen first. */
    clock_read(CLOCK_THREAD_CPUTIME_ID);
    struct usage usage = {.run_queue_ns = read_run_queue()};
    read_switches(&usage);
    usage.time = clock_now();
    usage.cpu_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);
    return usage;
}

struct usage usage_after(void)
{
    struct usage usage = {.cpu_ns = clock_read(CLOCK_THREAD_CPUTIME_ID)};
    usage.time = clock_now();
    read_switches(&usage);
    usage.run_queue_ns = read_run_queue();
    return usage;
}
