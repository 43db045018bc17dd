#include <skua/version.h>

int skua_version(void)
{
    return SKUA_VERSION;
}
