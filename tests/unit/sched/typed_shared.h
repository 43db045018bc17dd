/* typed_shared.h: tasks that typed_shared.c defines, and other files spawn. */
#ifndef SCHED_TYPED_SHARED_H
#define SCHED_TYPED_SHARED_H

#include <skua.h>

#ifdef __cplusplus
extern "C" {
#endif

SKUA_EXTERN_TASK(long, count_leaves, (const int, depth));
SKUA_EXTERN_VOID_TASK(mark_begun, (bool *__restrict, has_begun));

#ifdef __cplusplus
}
#endif

#endif
