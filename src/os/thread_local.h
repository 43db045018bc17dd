/* thread_local.h: how the library declares a variable that each thread has its own copy of. */
#pragma once

#include <skua/port.h>

#define THREAD_LOCAL SKUA_THREAD_LOCAL_
