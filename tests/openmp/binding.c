/* binding.c: places, where each policy puts the threads, and the text that says so. */
#include "rerun.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <skua.h>
#include <stdio.h>

static cpu_set_t own_cpus(void)
{
    cpu_set_t cpus;
    CHECK(sched_getaffinity(0, sizeof cpus, &cpus) == 0);
    return cpus;
}

static bool is_on_its_place(void)
{
    int cpu;
    CHECK(omp_get_place_num_procs(omp_get_place_num()) == 1);
    omp_get_place_proc_ids(omp_get_place_num(), &cpu);
    cpu_set_t cpus = own_cpus();
    return CPU_COUNT(&cpus) == 1 && CPU_ISSET((size_t)cpu, &cpus);
}

/* For each member, three digits: its place, the first of its partition, and their number. */
static void check_member(const char *expected)
{
    int partition[7];
    omp_get_partition_place_nums(partition);
    char found[40];
    (void)snprintf(found, sizeof found, "%d%d%d", omp_get_place_num(), partition[0],
                   omp_get_partition_num_places());
    if (strncmp(found, expected + 4 * omp_get_thread_num(), 3) != 0 || !is_on_its_place())
        FAIL("member %d of \"%s\" is at %s", omp_get_thread_num(), expected, found);
}

static void check_policies(void)
{
    CHECK(omp_get_num_places() == 7 && omp_get_proc_bind() == omp_proc_bind_true);
    check_member("007");
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(3) proc_bind(primary)
    check_member("007 007 007");
#pragma omp parallel num_threads(9) proc_bind(spread)
    check_member("001 111 221 331 441 551 661 001 111");
#pragma omp parallel num_threads(3) proc_bind(spread)
    {
        check_member("003 332 552");
        if (omp_get_thread_num() == 1)
#pragma omp parallel num_threads(4) proc_bind(close)
            check_member("332 332 432 432");
    }
#pragma omp parallel num_threads(5)
    {
        check_member("007 107 207 307 407");
        if (omp_get_thread_num() == 4)
#pragma omp parallel num_threads(3) proc_bind(spread)
            check_member("432 552 003");
    }
}

static int first_cpu(void)
{
    cpu_set_t cpus = own_cpus();
    size_t cpu = 0;
    while (!CPU_ISSET(cpu, &cpus))
        cpu++;
    return (int)cpu;
}

/* So that it needs only two CPUs, or one, the places repeat. */
static void each_policy_places_its_members(void)
{
    cpu_set_t cpus = own_cpus();
    int a = first_cpu();
    int b = CPU_ISSET((size_t)a + 1, &cpus) ? a + 1 : a;
    char places[128];
    (void)snprintf(places, sizeof places,
                   "OMP_PLACES={%d}:2:%d, %d:3:0, {%d:3,!%d,!%d}, 8191, %d, !8191", a, b - a, a, b,
                   b + 1, b + 2, a);
    must_pass(RERUN("policies", places));
    (void)snprintf(places, sizeof places, "GOMP_CPU_AFFINITY=%d %d,%d-%d:9 %d %d %d %d", a, b, a,
                   a + 8, b, a, b, a);
    must_pass(RERUN("policies", places));
}

static int unbound_count(void)
{
    return (int)strtol(secure_getenv("UNBOUND"), NULL, 10);
}

static void check_units(void)
{
    int cpus = 0;
    for (int place = 0; place < omp_get_num_places(); place++)
        cpus += omp_get_place_num_procs(place);
    CHECK(cpus == unbound_count());
}

static void check_worker(void *arg)
{
    (void)arg;
#pragma omp parallel num_threads(2)
    CHECK(omp_get_thread_num() == 0 || is_on_its_place());
    cpu_set_t cpus = own_cpus();
    CHECK(CPU_COUNT(&cpus) == unbound_count());
}

static void check_pool(void)
{
    CHECK(is_on_its_place() && omp_get_max_threads() == (int)skua_cpu_count());
#pragma omp parallel num_threads(3)
    CHECK(is_on_its_place());
    CHECK(skua_on_each_worker(NULL, check_worker, NULL) == SKUA_OK);
}

static void units_and_pools_have_all_the_cpus(void)
{
    cpu_set_t cpus = own_cpus();
    char unbound[32];
    (void)snprintf(unbound, sizeof unbound, "UNBOUND=%d", CPU_COUNT(&cpus));
    static const char *const units[] = {"OMP_PLACES=threads", "OMP_PLACES=cores",
                                        "OMP_PLACES=ll_caches", "OMP_PLACES=numa_domains",
                                        "OMP_PLACES=sockets"};
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        must_pass(RERUN("units", unbound, units[i]));

    char size[48];
    (void)snprintf(size, sizeof size, "OMP_NUM_THREADS = '%zu'", (size_t)skua_cpu_count());
    struct ending ending = RERUN("pool", unbound, "OMP_PROC_BIND=true", "OMP_DISPLAY_ENV=true");
    must_pass(ending);
    must_say(ending, size);
}

static void nothing_is_bound_unless_asked(void)
{
    cpu_set_t before = own_cpus();
#pragma omp parallel num_threads(2) proc_bind(spread)
    {
        cpu_set_t cpus = own_cpus();
        CHECK(CPU_EQUAL(&cpus, &before) && omp_get_proc_bind() == omp_proc_bind_false);
        CHECK(omp_get_place_num() == -1 && omp_get_partition_num_places() == 0);
    }
    CHECK(omp_get_num_places() == 0 && omp_get_place_num_procs(0) == 0);
}

static void formats_are_expanded(void)
{
    char text[64];
#pragma omp parallel num_threads(3)
    if (omp_get_thread_num() == 2)
        omp_capture_affinity(text, sizeof text, "%n/%{num_threads}|%3L|%.3a|%0.3t|%T%%|%z%");
    CHECK(strcmp(text, "2/3|1  |  0|000|1%|%z%") == 0);

    omp_set_affinity_format("%.9L");
    CHECK(omp_get_affinity_format(text, 3) == 4 && strcmp(text, "%.") == 0);
    CHECK(omp_capture_affinity(NULL, 0, NULL) == 9 && omp_capture_affinity(text, 3, "") == 9);
    omp_capture_affinity(text, sizeof text, "%P");
    CHECK(strtol(text, NULL, 10) == getpid());
    omp_capture_affinity(text, sizeof text, "%A");
    CHECK(strtol(text, NULL, 10) == first_cpu());
}

static void run_three_regions(void)
{
    for (int i = 0; i < 3; i++)
#pragma omp parallel num_threads(i < 2 ? 2 : 3)
        CHECK(omp_in_parallel());
}

static void affinity_is_shown_when_it_changes(void)
{
    struct ending ending = RERUN("display", "OMP_DISPLAY_AFFINITY=true", "OMP_AFFINITY_FORMAT=%N");
    CHECK(ending.status == 0 && strcmp(ending.errors, "2\n2\n3\n3\n3\n") == 0);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        if (strcmp(argv[1], "policies") == 0)
            check_policies();
        else if (strcmp(argv[1], "units") == 0)
            check_units();
        else if (strcmp(argv[1], "pool") == 0)
            check_pool();
        else
            run_three_regions();
        return 0;
    }
    RUN(each_policy_places_its_members);
    RUN(units_and_pools_have_all_the_cpus);
    RUN(affinity_is_shown_when_it_changes);
    RUN(nothing_is_bound_unless_asked);
    RUN(formats_are_expanded);
}
