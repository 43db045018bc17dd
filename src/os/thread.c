#include "os/thread.h"

#include "os/guard.h"
#include "os/process.h"
#include "os/stack.h"
#include "os/thread_key.h"

#include <ck_pr.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Everything but the signals that a thread raises by its own fault: if one of those is blocked,
 * the kernel kills the process instead of running the host's handler. */
static void fill_asynchronous(sigset_t *signals)
{
    static const int faults[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    sigfillset(signals);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(signals, faults[i]);
}

static THREAD_LOCAL bool is_ours;

/* The mask survives exec, and few programs look at it: they would just ignore SIGTERM. */
static void open_signals_in_child(void)
{
    if (!is_ours)
        return;
    is_ours = false;
    sigset_t blocked;
    fill_asynchronous(&blocked);
    pthread_sigmask(SIG_UNBLOCK, &blocked, NULL);
}
IN_FORKED_CHILD(open_signals_in_child)

bool thread_start(pthread_t *thread, size_t stack_size, void *(*entry)(void *), void *arg)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;

    sigset_t blocked;
    sigset_t own;
    fill_asynchronous(&blocked);
    pthread_sigmask(SIG_SETMASK, &blocked, &own);
    bool started = pthread_attr_setstacksize(&attributes, stack_size_for(stack_size)) == 0 &&
                   pthread_create(thread, &attributes, entry, arg) == 0;
    pthread_sigmask(SIG_SETMASK, &own, NULL);

    pthread_attr_destroy(&attributes);
    return started;
}

void thread_open_signals(uint64_t signals)
{
    is_ours = true;
    if (signals == 0)
        return;
    sigset_t open;
    sigemptyset(&open);
    for (; signals; signals &= signals - 1)
        sigaddset(&open, __builtin_ctzll(signals) + 1);
    pthread_sigmask(SIG_UNBLOCK, &open, NULL);
}

void thread_join(pthread_t thread)
{
    GUARDED(pthread_join(thread, NULL));
}

void thread_name_self(const char *prefix, const char *suffix)
{
    char name[THREAD_NAME_SIZE];
    int room = (int)(sizeof name - sizeof "-" - strlen(suffix));
    if (snprintf(name, sizeof name, "%.*s-%s", room, prefix, suffix) > 0)
        pthread_setname_np(pthread_self(), name);
}

static THREAD_LOCAL void (*exit_call)(void);

static void on_thread_exit(void *unused)
{
    (void)unused;
    void (*farewell)(void) = exit_call;
    exit_call = NULL; /* a later destructor may use Skua, and ask again */
    farewell();
}

bool thread_at_exit(void (*farewell)(void))
{
    static struct thread_key key = {.destructor = on_thread_exit};
    if (exit_call)
        return true;
    if (!thread_key_set(&key, &key))
        return false;
    exit_call = farewell;
    return true;
}

void thread_pause(void)
{
    ck_pr_stall();
}

void thread_yield(void)
{
    sched_yield();
}

int thread_cpu(void)
{
    return sched_getcpu();
}

unsigned thread_node(void)
{
    unsigned node = 0;
#ifdef __GLIBC__
    unsigned cpu;
    getcpu(&cpu, &node);
#else
    syscall(SYS_getcpu, NULL, &node, NULL);
#endif
    return node;
}

struct identity identity_of_caller(void)
{
    struct identity identity = {.process = getpid(), .thread = gettid()};
    prctl(PR_GET_NAME, identity.name);
    return identity;
}
