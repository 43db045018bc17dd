/* inline.c: the inline functions of the headers, as symbols, for bindings. */
#include "os/guard.h"

#define skua_spawn inline_spawn
#define skua_sync inline_sync
#define skua_join inline_join
#define skua_flag_is_raised inline_flag_is_raised
#include <skua/flag.h>
#include <skua/fork.h>
#undef skua_spawn
#undef skua_sync
#undef skua_join
#undef skua_flag_is_raised

SKUA_API void skua_spawn(skua_task *task, void (*fn)(void *), void *arg);
SKUA_API void skua_sync(skua_task *task);
SKUA_API void skua_join(void (*a)(void *), void *a_arg, void (*b)(void *), void *b_arg);
SKUA_API bool skua_flag_is_raised(const skua_flag *flag);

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

bool skua_flag_is_raised(const skua_flag *flag)
{
    return inline_flag_is_raised(flag);
}
