/* thread_local.h: how the library declares a variable that each thread has its own copy of. */
#ifndef SKUA_OS_THREAD_LOCAL_H
#define SKUA_OS_THREAD_LOCAL_H

#include <skua/port.h>

#define THREAD_LOCAL SKUA_THREAD_LOCAL_

#endif
