/* identity.h: the calling thread, as tools such as top and perf show it. */
#ifndef SKUA_OS_IDENTITY_H
#define SKUA_OS_IDENTITY_H

#include "os/thread.h"

struct identity {
    long process;
    long thread;
    char name[THREAD_NAME_SIZE];
};

struct identity identity_of_caller(void);

#endif
