#include "os/barrier.h"

#include "os/atomics.h"

#include <linux/membarrier.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

/* relaxed throughout: an owner that trusts a stale `true` only delays its thieves. */
static ATOMIC(bool) available;

static bool membarrier(int command)
{
    return syscall(SYS_membarrier, command, 0, 0) == 0;
}

static void register_process(void)
{
    STORE(available, membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED), RELAXED);
}

void barrier_setup(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_process);
}

bool barrier_available(void)
{
    return LOAD(available, RELAXED);
}

bool barrier_all_threads(void)
{
    if (membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED))
        return true;
    STORE(available, false, RELAXED);
    return false;
}
