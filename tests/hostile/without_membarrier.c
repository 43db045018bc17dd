/* Run a program as a strict container would: with membarrier refused from the start, to liburcu
 * as well as to Skua. Usage: without_membarrier PROGRAM [ARGUMENT...] */
#include "refuse_membarrier.h"
#include "support/check.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SKIPPED = 77
};

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    if (!refuse_membarrier()) {
        perror("this system has no seccomp filters");
        return SKIPPED;
    }
    CHECK(syscall(SYS_membarrier, MEMBARRIER_CMD_QUERY, 0, 0) < 0);
    execv(argv[1], argv + 1);
    FAIL("cannot run %s", argv[1]);
}
