#include "driver/weather.h"

#include "driver/cpus.h"
#include "harness/support.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const names[] = {
    [WEATHER_CALM] = "calm",
    [WEATHER_NEIGHBOUR] = "neighbour",
    [WEATHER_ONE_CPU] = "one-cpu",
};

static pid_t neighbour;

const char *weather_name(enum weather weather)
{
    return names[weather];
}

enum weather parse_weather(const char *name)
{
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(name, names[i]) == 0)
            return (enum weather)i;
    fail("--weather must be calm, neighbour or one-cpu, not '%s'", name);
}

static void start_neighbour(void)
{
    pid_t driver = getpid();
    neighbour = fork();
    if (neighbour < 0)
        fail("cannot start the neighbour: %s", strerror(errno));
    if (neighbour > 0)
        return;
    /* Its work is to watch the driver, so it cannot outlive one that is killed. */
    while (getppid() == driver) {
    }
    _Exit(EXIT_SUCCESS);
}

void begin_weather(enum weather weather)
{
    if (weather == WEATHER_NEIGHBOUR)
        start_neighbour();
    else if (weather == WEATHER_ONE_CPU)
        pin_thread(0);
}

void end_weather(enum weather weather)
{
    if (weather == WEATHER_NEIGHBOUR) {
        kill(neighbour, SIGKILL);
        waitpid(neighbour, NULL, 0);
    } else if (weather == WEATHER_ONE_CPU) {
        unpin_thread();
    }
}
