#include "os/stack_use.h"

#include "os/guard.h"

#include <stdint.h>

struct bounds {
    uintptr_t lowest;
    size_t size;
};

static struct bounds ask_for_bounds(void)
{
    void *lowest = NULL;
    size_t size = 0;
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &lowest, &size);
        pthread_attr_destroy(&attributes);
    }
    return (struct bounds){(uintptr_t)lowest, size};
}

int stack_percent_used(void)
{
    static THREAD_LOCAL struct bounds own;
    if (own.size == 0)
        GUARDED(own = ask_for_bounds());
    size_t left = (uintptr_t)__builtin_frame_address(0) - own.lowest;
    return left < own.size ? (int)(100 - left * 100 / own.size) : STACK_UNKNOWN;
}
