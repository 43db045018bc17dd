#include "os/stack.h"

#include "os/guard.h"
#include "os/process.h"
#include "os/symbol.h"

#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdint.h>
#include <unistd.h>

/* For the thread's descriptor, the frames below a job, and a count of the CPUs between jobs. */
#define OWN_NEEDS ((size_t)16 << 10)

/* Found while the library loads: it cannot grow, and asking takes the loader's lock. */
static size_t static_tls_size;

static int add_tls_segment(struct dl_phdr_info *module, size_t size, void *sum)
{
    (void)size;
    for (size_t i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_TLS) /* both it and the block are aligned */
            *(size_t *)sum += module->dlpi_phdr[i].p_memsz + 3 * module->dlpi_phdr[i].p_align;
    return 0;
}

BEFORE_THE_PROGRAM static void measure_static_tls(void)
{
    dl_iterate_phdr(add_tls_segment, &static_tls_size);

    /* Only glibc knows how much it has set aside for modules that are loaded later. */
    size_t (*least_stack)(const pthread_attr_t *) =
        FIND_FUNCTION(least_stack, "__pthread_get_minstack");
    pthread_attr_t attributes;
    if (!least_stack || pthread_attr_init(&attributes) != 0)
        return;
    size_t reserved = least_stack(&attributes) - (size_t)PTHREAD_STACK_MIN;
    if (reserved > static_tls_size)
        static_tls_size = reserved;
    pthread_attr_destroy(&attributes);
}

size_t stack_size_for(size_t usable)
{
    size_t least = (size_t)PTHREAD_STACK_MIN;
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t size = (usable > least ? usable : least) + static_tls_size + OWN_NEEDS;
    return (size + page - 1) / page * page;
}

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
