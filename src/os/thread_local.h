/* thread_local.h: how the library declares a variable that each thread has its own copy of. */
#ifndef SKUA_OS_THREAD_LOCAL_H
#define SKUA_OS_THREAD_LOCAL_H

/* initial-exec: one load, also from a shared library. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

#endif
