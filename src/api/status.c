#include <skua/base.h>

const char *skua_strerror(skua_status status)
{
    switch (status) {
    case SKUA_OK:
        return "success";
    case SKUA_FULL:
        return "the pool is full";
    case SKUA_SHUTDOWN:
        return "the pool is shut down";
    case SKUA_TIMEOUT:
        return "timed out";
    case SKUA_CANCELLED:
        return "cancelled";
    case SKUA_DROPPED:
        return "dropped by the rejection policy";
    case SKUA_FAILED:
        return "the work failed";
    case SKUA_STOPPED:
        return "the caller was asked to stop";
    case SKUA_INVALID:
        return "invalid argument";
    case SKUA_NO_RESOURCES:
        return "out of memory or threads";
    case SKUA_DEADLOCK:
        return "the call would wait for its own caller";
    }
    return "unknown status";
}
