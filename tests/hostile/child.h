/* child.h: run part of a test in a forked process. */
#ifndef HOSTILE_CHILD_H
#define HOSTILE_CHILD_H

struct ending {
    int status;        /* as waitpid() gives it */
    char errors[1024]; /* the start of its standard error */
};

/* Call body() in a child, and wait. If it returns, the child ends by _exit(0). A watchdog ends a
 * child that hangs. */
struct ending child_run(void (*body)(void));

/* The same, for a child that must end with status 0. */
void child_must_pass(void (*body)(void));

#endif
