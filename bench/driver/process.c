#include "driver/process.h"

#include "harness/support.h"
#include "harness/timing.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static int spawn_into(pid_t *child, char *const argv[], int output)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int error = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (error == 0)
        error = posix_spawn(child, argv[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* The pipe ends when the process does. The driver handles no signals, so nothing is interrupted. */
static enum outcome read_output(struct process *process, int input, int64_t deadline_ns)
{
    for (size_t length = 0; length < sizeof process->output - 1;) {
        int64_t left_ms = (deadline_ns - now_ns()) / MILLISECOND;
        struct pollfd readable = {.fd = input, .events = POLLIN};
        if (poll(&readable, 1, left_ms > 0 ? (int)left_ms : 0) == 0)
            return OUTCOME_TIMED_OUT;
        ssize_t count = read(input, process->output + length, sizeof process->output - 1 - length);
        if (count <= 0)
            return count == 0 ? OUTCOME_OK : OUTCOME_FAILED;
        length += (size_t)count;
    }
    return OUTCOME_FAILED;
}

static void reap(struct process *process, pid_t child, const char *program)
{
    if (process->outcome != OUTCOME_OK)
        kill(child, SIGKILL);
    int status = 0;
    struct rusage usage;
    if (wait4(child, &status, 0, &usage) != child)
        fail("cannot wait for %s: %s", program, strerror(errno));
    process->peak_kib = usage.ru_maxrss;
    if (process->outcome != OUTCOME_OK || status == 0)
        return;
    process->outcome = OUTCOME_FAILED;
    if (WIFSIGNALED(status))
        warnx("%s: %s", program, strsignal(WTERMSIG(status)));
}

void run_process(struct process *process, char *const argv[], unsigned time_limit_s)
{
    *process = (struct process){.outcome = OUTCOME_FAILED};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        fail("cannot make a pipe: %s", strerror(errno));
    pid_t child = 0;
    int error = spawn_into(&child, argv, ends[1]);
    close(ends[1]);
    if (error == 0) {
        process->outcome = read_output(process, ends[0], now_ns() + time_limit_s * SECOND);
        reap(process, child, argv[0]);
    } else {
        warnx("cannot run %s: %s", argv[0], strerror(error));
    }
    close(ends[0]);
}
