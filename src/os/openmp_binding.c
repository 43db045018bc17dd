#include "os/openmp_binding.h"

#include "os/process.h"
#include "os/symbol.h"

#include <stdlib.h>
#include <strings.h>
#include <sys/syscall.h>

/* Written only while the library loads. */
static struct affinity unbound;

static void read_affinity(void)
{
    struct affinity own = affinity_of(CALLING_THREAD);
    affinity_add(&unbound, &own);
}

#ifdef __GLIBC__

/* Whether libgomp's constructor comes before ours depends on how the program was linked. But the
 * resolver of an indirect function runs during relocation, before all constructors. Neither the C
 * library, nor thread-local storage, nor a sanitizer's runtime is ready by then. */
#if __has_attribute(disable_sanitizer_instrumentation)
#define UNINSTRUMENTED disable_sanitizer_instrumentation, no_sanitize("address", "undefined")
#else
#define UNINSTRUMENTED no_sanitize("address", "thread", "undefined")
#endif
#if __has_attribute(no_stack_protector)
#define DURING_RELOCATION __attribute__((used, no_stack_protector, UNINSTRUMENTED))
#else
#define DURING_RELOCATION __attribute__((used, UNINSTRUMENTED))
#endif

DURING_RELOCATION static void (*read_affinity_then_resolve(void))(void)
{
#if defined(__x86_64__)
    long call = SYS_sched_getaffinity;
    __asm__ volatile("syscall"
                     : "+a"(call)
                     : "D"(0L), "S"(sizeof unbound), "d"(&unbound)
                     : "rcx", "r11", "memory");
#else
    __asm__ volatile("mov x8, %0; mov x0, 0; mov x1, %1; mov x2, %2; svc 0"
                     :
                     : "i"(SYS_sched_getaffinity), "i"(sizeof unbound), "r"(&unbound)
                     : "x0", "x1", "x2", "x8", "memory");
#endif
    return read_affinity;
}

__attribute__((ifunc("read_affinity_then_resolve"), visibility("hidden"))) void
openmp_read_earliest_affinity(void);

#else
#define openmp_read_earliest_affinity read_affinity
#endif

/* If Skua is loaded into a process that is bound already, libgomp's places are the only record.
 * Other runtimes are not asked, since a question would make them bind the caller. */
static void add_places_of_libgomp(void)
{
    int (*count_places)(void) = FIND_FUNCTION(count_places, "omp_get_num_places");
    int (*count_cpus)(int) = FIND_FUNCTION(count_cpus, "omp_get_place_num_procs");
    void (*list_cpus)(int, unsigned *) = FIND_FUNCTION(list_cpus, "omp_get_place_proc_ids");
    if (!count_places || !count_cpus || !list_cpus || symbol_find("__kmpc_fork_call"))
        return;
    for (int place = 0; place < count_places(); place++) {
        size_t count = (size_t)count_cpus(place);
        unsigned *cpus = calloc(count, sizeof *cpus);
        if (!cpus)
            continue;
        list_cpus(place, cpus);
        struct affinity listed = affinity_from_list(cpus, count);
        affinity_add(&unbound, &listed);
        free(cpus);
    }
}

static bool is_binding_asked_for(void)
{
    /* NOLINTBEGIN(concurrency-mt-unsafe): secure_getenv() would hide what OpenMP sees */
    const char *bind = getenv("OMP_PROC_BIND");
    if (bind)
        return strcasecmp(bind, "false") != 0;
    return getenv("OMP_PLACES") || getenv("GOMP_CPU_AFFINITY") || getenv("KMP_AFFINITY");
    /* NOLINTEND(concurrency-mt-unsafe) */
}

BEFORE_THE_PROGRAM static void record_unbound_cpus(void)
{
    openmp_read_earliest_affinity();
    if (is_binding_asked_for())
        add_places_of_libgomp();
}

const struct affinity *openmp_unbound_cpus(void)
{
    return is_binding_asked_for() ? &unbound : NULL;
}
