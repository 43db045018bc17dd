#include "os/barrier.h"

#include "os/atomics.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

enum answer {
    NOT_ASKED,
    GRANTED,
    REFUSED
};

/* relaxed throughout: an owner that trusts a stale GRANTED only delays its thieves. */
static ATOMIC(enum answer) answer;

static bool membarrier(int command)
{
    return syscall(SYS_membarrier, command, 0, 0) == 0;
}

/* Asking takes milliseconds, and a child that is forked meanwhile must ask again. So threads that
 * come together all ask, and none waits for another. */
void barrier_setup(void)
{
    enum answer known = LOAD(answer, RELAXED);
    if (known != NOT_ASKED)
        return;
    bool is_granted = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
    (void)CAS(answer, known, is_granted ? GRANTED : REFUSED, RELAXED);
}

bool barrier_available(void)
{
    return LOAD(answer, RELAXED) == GRANTED;
}

bool barrier_all_threads(void)
{
    if (membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED))
        return true;
    STORE(answer, REFUSED, RELAXED);
    return false;
}
