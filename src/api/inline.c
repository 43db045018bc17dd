/* inline.c: the inline functions of the headers, as symbols, for bindings. */
#include "os/guard.h"

#define skua_spawn inline_spawn
#define skua_sync inline_sync
#define skua_join inline_join
#include <skua/fork.h>
#undef skua_spawn
#undef skua_sync
#undef skua_join

SKUA_API void skua_spawn(skua_task *task, void (*fn)(void *), void *arg);
SKUA_API void skua_sync(skua_task *task);
SKUA_API void skua_join(void (*a)(void *), void *a_arg, void (*b)(void *), void *b_arg);

void skua_spawn(skua_task *task, void (*fn)(void *), void *arg)
{
    inline_spawn(task, fn, arg);
}

void skua_sync(skua_task *task)
{
    GUARDED(inline_sync(task));
}

void skua_join(void (*a)(void *), void *a_arg, void (*b)(void *), void *b_arg)
{
    GUARDED(inline_join(a, a_arg, b, b_arg));
}
