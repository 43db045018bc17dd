/* environment.c: each variable is heeded, and a bad one is named and ignored. */
#include "rerun.h"

#include "support/threads.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <skua.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/resource.h>

#define DISPLAY "OMP_DISPLAY_ENV=verbose"

static void good_values_are_shown(void)
{
    static const char *const cases[][2] = {
        {"OMP_NUM_THREADS= 3 , 2", "OMP_NUM_THREADS = '3,2'"},
        {"OMP_NUM_THREADS=3,2", "OMP_MAX_ACTIVE_LEVELS = '255'"},
        {"OMP_NUM_THREADS_ALL=5", "OMP_NUM_THREADS = '5'"},
        {"SKUA_THREADS=7", "OMP_NUM_THREADS = '7'"},
        {"OMP_DYNAMIC=True", "OMP_DYNAMIC = 'TRUE'"},
        {"OMP_NESTED=true", "OMP_NESTED = 'TRUE'"},
        {"OMP_MAX_ACTIVE_LEVELS=1000", "OMP_MAX_ACTIVE_LEVELS = '255'"},
        {"OMP_THREAD_LIMIT=6", "OMP_THREAD_LIMIT = '6'"},
        {"OMP_SCHEDULE=static", "OMP_SCHEDULE = 'STATIC'"},
        {"OMP_SCHEDULE=monotonic : Guided,4", "OMP_SCHEDULE = 'MONOTONIC:GUIDED,4'"},
        {"OMP_SCHEDULE=nonmonotonic:static,1", "OMP_SCHEDULE = 'NONMONOTONIC:STATIC,1'"},
        {"OMP_PROC_BIND=spread,master", "OMP_PROC_BIND = 'SPREAD,PRIMARY'"},
        {"OMP_PLACES=sockets(1)", "OMP_PROC_BIND = 'TRUE'"},
        {"OMP_STACKSIZE=3 m", "OMP_STACKSIZE = '3145728B'"},
        {"GOMP_STACKSIZE=512", "OMP_STACKSIZE = '524288B'"},
        {"OMP_WAIT_POLICY=active", "OMP_WAIT_POLICY = 'ACTIVE'"},
        {"OMP_WAIT_POLICY=passive", "GOMP_SPINCOUNT = '0'"},
        {"GOMP_SPINCOUNT=2k", "GOMP_SPINCOUNT = '2000'"},
        {"GOMP_SPINCOUNT=infinity", "OMP_WAIT_POLICY = 'ACTIVE'"},
        {"OMP_CANCELLATION=true", "OMP_CANCELLATION = 'TRUE'"},
        {"OMP_MAX_TASK_PRIORITY=9", "OMP_MAX_TASK_PRIORITY = '9'"},
        {"OMP_NUM_TEAMS=4", "OMP_NUM_TEAMS = '4'"},
        {"OMP_TEAMS_THREAD_LIMIT=3", "OMP_TEAMS_THREAD_LIMIT = '3'"},
        {"OMP_DEFAULT_DEVICE=2", "OMP_DEFAULT_DEVICE = '2'"},
        {"OMP_TARGET_OFFLOAD=disabled", "OMP_TARGET_OFFLOAD = 'DISABLED'"},
        {"OMP_ALLOCATOR=omp_low_lat_mem_alloc", "OMP_ALLOCATOR = 'omp_low_lat_mem_alloc'"},
        {"OMP_AFFINITY_FORMAT=%0.3n of %{num_threads}", "FORMAT = '%0.3n of %{num_threads}'"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        must_say(RERUN("nothing", DISPLAY, cases[i][0]), cases[i][1]);
}

static void bad_values_are_named_and_change_nothing(void)
{
    static const char *const cases[] = {"OMP_NUM_THREADS=",
                                        "OMP_NUM_THREADS=0",
                                        "OMP_NUM_THREADS=3,x",
                                        "OMP_NUM_THREADS=3,4,",
                                        "OMP_NUM_THREADS=99999999999999999999",
                                        "SKUA_THREADS=-1",
                                        "OMP_DYNAMIC=truer",
                                        "OMP_NESTED=true false",
                                        "OMP_MAX_ACTIVE_LEVELS=-1",
                                        "OMP_THREAD_LIMIT=0",
                                        "OMP_SCHEDULE=guided,",
                                        "OMP_SCHEDULE=monotonic",
                                        "OMP_PROC_BIND=true,close",
                                        "OMP_PLACES={0",
                                        "OMP_PLACES={0}:2:-1",
                                        "OMP_PLACES=0,!1",
                                        "OMP_PLACES={8191}",
                                        "OMP_PLACES=0:8192:0,0",
                                        "OMP_PLACES=cores(0)",
                                        "GOMP_CPU_AFFINITY=1-0",
                                        "OMP_STACKSIZE=1T",
                                        "OMP_STACKSIZE=9000000000000G",
                                        "OMP_WAIT_POLICY=lazy",
                                        "GOMP_SPINCOUNT=-1",
                                        "OMP_NUM_TEAMS=0",
                                        "OMP_TARGET_OFFLOAD=mandatory!",
                                        "OMP_ALLOCATOR=omp_default_mem_space:alignment=3",
                                        "OMP_AFFINITY_FORMAT=%{colour}"};
    struct ending usual = RERUN("nothing", DISPLAY);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct ending ending = RERUN("nothing", DISPLAY, cases[i]);
        char name[64];
        (void)snprintf(name, sizeof name, "skua-omp: %.*s='", (int)strcspn(cases[i], "="),
                       cases[i]);
        must_pass(ending);
        must_say(ending, name);
        must_say(ending, usual.errors);
    }
}

static void the_more_particular_variable_wins(void)
{
    must_say(
        RERUN("nothing", DISPLAY, "SKUA_THREADS=7", "OMP_NUM_THREADS_ALL=5", "OMP_NUM_THREADS=3"),
        "OMP_NUM_THREADS = '3'");
    must_say(RERUN("nothing", DISPLAY, "OMP_NUM_THREADS=3,2", "OMP_NESTED=false"), "LEVELS = '1'");
    must_say(RERUN("nothing", DISPLAY, "OMP_NESTED=false", "OMP_MAX_ACTIVE_LEVELS=4"),
             "LEVELS = '4'");
    must_say(RERUN("nothing", DISPLAY, "OMP_PLACES=cores", "OMP_PROC_BIND=false"), "PLACES = ''");
}

static void check_sizes_by_level(void)
{
#pragma omp parallel
#pragma omp parallel
#pragma omp parallel
    CHECK(omp_get_team_size(1) == 3 && omp_get_team_size(2) == 2 && omp_get_team_size(3) == 2);
}

static void a_list_gives_each_level_its_size(void)
{
    must_pass(RERUN("levels", "OMP_NUM_THREADS=3,2"));
}

enum {
    LARGE_STACK = 24 << 20
};

static void check_large_stacks(void)
{
#pragma omp parallel num_threads(3)
    if (omp_get_thread_num() > 0) {
        pthread_attr_t attributes;
        size_t size;
        CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
        CHECK(pthread_attr_getstacksize(&attributes, &size) == 0 && size >= LARGE_STACK);
        pthread_attr_destroy(&attributes);
    }
}

static void stacks_follow_the_variable_or_the_limit(void)
{
    must_pass(RERUN("stacks", "OMP_STACKSIZE=24M"));
#ifdef __GLIBC__
    struct rlimit before;
    CHECK(getrlimit(RLIMIT_STACK, &before) == 0);
    if (setrlimit(RLIMIT_STACK, &(struct rlimit){LARGE_STACK, before.rlim_max}) == 0)
        must_pass(RERUN("stacks", NULL));
    CHECK(setrlimit(RLIMIT_STACK, &before) == 0);
#endif
}

static void the_default_size_follows_affinity(void)
{
    CHECK(omp_get_max_threads() == (int)skua_cpu_count());
    CHECK(omp_get_num_procs() == (int)skua_cpu_count());
    cpu_set_t before;
    cpu_set_t one = {0};
    CHECK(sched_getaffinity(0, sizeof before, &before) == 0);
    CPU_SET((size_t)sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    CHECK(omp_get_num_procs() == 1);
    must_say(RERUN("nothing", DISPLAY), "OMP_NUM_THREADS = '1'");
    CHECK(sched_setaffinity(0, sizeof before, &before) == 0);
}

static void check_allocator(void)
{
    void *memory = omp_alloc(100, omp_null_allocator);
    CHECK(memory && (uintptr_t)memory % 512 == 0 && !omp_alloc(100, omp_null_allocator));
    omp_free(memory, omp_null_allocator);
}

static void the_default_allocator_may_have_traits(void)
{
    must_pass(
        RERUN("allocator",
              "OMP_ALLOCATOR=omp_default_mem_space:alignment=512,pool_size=150,fallback=null_fb"));
}

static void loading_starts_no_thread(void)
{
    CHECK(thread_count_named("skua") == 0);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        if (strcmp(argv[1], "levels") == 0)
            check_sizes_by_level();
        if (strcmp(argv[1], "stacks") == 0)
            check_large_stacks();
        if (strcmp(argv[1], "allocator") == 0)
            check_allocator();
        if (strcmp(argv[1], "nothing") == 0)
            _exit(EXIT_SUCCESS); /* a sanitizer's checks at exit would take most of the time */
        return 0;
    }
    RUN(loading_starts_no_thread);
    RUN(good_values_are_shown);
    RUN(bad_values_are_named_and_change_nothing);
    RUN(the_more_particular_variable_wins);
    RUN(a_list_gives_each_level_its_size);
    RUN(stacks_follow_the_variable_or_the_limit);
    RUN(the_default_size_follows_affinity);
    RUN(the_default_allocator_may_have_traits);
}
