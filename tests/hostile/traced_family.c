/* A program with relatives, for traced_family.sh. Each argument is a step:
 *
 *   fork    carry on in a child, and wait for it; after `end` the parent carries on from there
 *   end     exit
 *   daemon  change the directory to /
 *   exec    carry on in a new image of this program
 *   NAME    run a job in a pool of that name
 */
#include "support/check.h"

#include <skua.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int do_nothing(void *unused)
{
    (void)unused;
    return 0;
}

static void run_job(const char *name)
{
    skua_config config = skua_config_single();
    config.name = name;
    skua_pool *pool;
    CHECK(skua_pool_create(&pool, &config) == SKUA_OK);
    CHECK(skua_execute(pool, do_nothing, NULL) == SKUA_OK);
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
}

/* Returns the last step that this process has dealt with. */
static char **fork_and_wait(char **step)
{
    pid_t child = fork();
    if (child == 0)
        return step;
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    while (strcmp(*step, "end") != 0)
        step++;
    return step;
}

int main(int argc, char **argv)
{
    (void)argc;
    for (char **step = argv + 1; *step && strcmp(*step, "end") != 0; step++) {
        if (strcmp(*step, "fork") == 0)
            step = fork_and_wait(step);
        else if (strcmp(*step, "daemon") == 0)
            CHECK(chdir("/") == 0);
        else if (strcmp(*step, "exec") == 0)
            CHECK(execv("/proc/self/exe", step) == 0);
        else
            run_job(*step);
    }
    return EXIT_SUCCESS;
}
