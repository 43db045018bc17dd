#include "support/watchdog.h"

#include "support/check.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *_Atomic current_phase;

static void write_error(const char *text)
{
    if (write(STDERR_FILENO, text, strlen(text)) < 0)
        abort();
}

static void on_alarm(int signal_number)
{
    (void)signal_number;
    write_error("watchdog: out of time in ");
    write_error(current_phase);
    write_error("\n");
    abort();
}

void watchdog_arm(const char *phase, unsigned seconds)
{
    current_phase = phase;
    struct sigaction action = {.sa_handler = on_alarm};
    CHECK(sigaction(SIGALRM, &action, NULL) == 0);
    alarm(seconds);
}
