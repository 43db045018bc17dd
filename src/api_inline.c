/* api_inline.c: the inline functions of the headers, as symbols, for bindings. */
#include <skua/base.h>

struct skua_task;
SKUA_API void skua_spawn(struct skua_task *task, void (*fn)(void *), void *arg);
SKUA_API void skua_sync(struct skua_task *task);
SKUA_API void skua_join(void (*a)(void *), void *a_arg, void (*b)(void *), void *b_arg);

#define SKUA_FAST_
#include <skua/fork.h>
