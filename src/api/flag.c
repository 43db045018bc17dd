#include <skua/flag.h>

bool skua_flag_raise(skua_flag *flag)
{
    /* relaxed: the flag publishes nothing. Looking first spares the pollers a write by each task
     * that comes second. */
    return !skua_flag_is_raised(flag) &&
           !__atomic_exchange_n(SKUA_FLAG_BYTE_(flag), 1, __ATOMIC_RELAXED);
}
