/* target.c: teams and target regions on the host, its memory routines, and what is refused. */
#include "rerun.h"

#include <omp.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/wait.h>

/* The compiler allows few routines directly in a teams region. */
static void note_team(int *runs, int teams, int limit)
{
    CHECK(omp_get_num_teams() == teams && omp_get_thread_limit() == limit);
    int team_num = omp_get_team_num();
#pragma omp parallel num_threads(limit + 1)
    CHECK(omp_get_num_threads() == limit && omp_get_team_num() == team_num);
    runs[team_num]++;
}

static void each_team_runs_once_under_its_limit(void)
{
    int runs[4] = {0};
#pragma omp teams num_teams(4) thread_limit(2)
    note_team(runs, 4, 2);
#pragma omp target teams num_teams(3) thread_limit(3) map(runs)
    note_team(runs, 3, 3);
    omp_set_num_teams(2);
    omp_set_teams_thread_limit(2);
#pragma omp teams
    note_team(runs, 2, 2);
    CHECK(runs[0] == 3 && runs[1] == 3 && runs[2] == 2 && runs[3] == 1);
    CHECK(omp_get_num_teams() == 1 && omp_get_thread_limit() > 3);
}

static void check_fresh_start(int threads)
{
    CHECK(omp_is_initial_device() && omp_get_level() == 0 && omp_get_max_threads() == threads);
#pragma omp parallel num_threads(2)
    CHECK(omp_get_num_threads() == 2);
}

static void a_target_region_is_an_initial_thread(void)
{
    int threads = omp_get_max_threads();
#pragma omp parallel
    {
        int me = omp_get_thread_num();
        omp_set_num_threads(threads + 1);
#pragma omp target
        check_fresh_start(threads);
        CHECK(omp_get_thread_num() == me && omp_get_max_threads() == threads + 1);
    }
}

struct large {
    alignas(256) int values[100];
};

static bool is_aligned(void *volatile memory)
{
    return (uintptr_t)memory % alignof(struct large) == 0;
}

/* The event holds the target task back until its variable has been changed. */
static void a_deferred_region_has_copies_and_keeps_its_order(void)
{
    int found = 0;
#pragma omp parallel
#pragma omp single
    {
        struct large large = {.values[99] = 7};
        int first = 0;
        int second = 0;
        omp_event_handle_t event = 0;
#pragma omp task detach(event) depend(out : first) shared(first)
        first = 1;
#pragma omp target update to(found) nowait depend(in : first) depend(out : second)
#pragma omp target nowait firstprivate(large) map(found) depend(in : second)
        found = is_aligned(&large) ? large.values[99]++ : -1;
        large.values[99] = 20;
        CHECK(found == 0);
        omp_fulfill_event(event);
#pragma omp target exit data map(from : found) depend(out : second)
        CHECK(found == 7 && large.values[99] == 20 && first + second == 1);
    }
}

static void blocks_are_copied(void)
{
    int host = omp_get_initial_device();
    short from[3][4] = {{0, 1, 2, 3}, {4, 5, 6, 7}, {8, 9, 10, 11}};
    short *to = omp_target_alloc(sizeof(short[2][3]), host);
    CHECK(to && omp_target_is_present(to, host) && !omp_target_alloc(1, host + 1));
    CHECK(omp_target_memcpy(to, from, sizeof(short[6]), 0, sizeof(short), host, host) == 0);
    size_t volume[] = {2, 2};
    size_t to_offsets[] = {0, 1};
    size_t from_offsets[] = {1, 2};
    for (int is_too_wide = 0; is_too_wide < 2; is_too_wide++, volume[1]++)
        CHECK(!omp_target_memcpy_rect(to, from, sizeof *to, 2, volume, to_offsets, from_offsets,
                                      (size_t[]){2, 3}, (size_t[]){3, 4}, host,
                                      host) == !is_too_wide);
    CHECK(memcmp(to, (short[]){1, 6, 7, 4, 10, 11}, sizeof(short[6])) == 0);
    CHECK(omp_target_memcpy(to, from, 1, 0, 0, host + 1, host) != 0);
    omp_target_free(to, host);
}

/* It is in <omp.h> from gcc 13. NOLINTNEXTLINE(readability-redundant-declaration) */
int omp_target_memcpy_async(void *, const void *, size_t, size_t, size_t, int, int, int,
                            omp_depend_t *);

static void a_copy_may_be_a_task(void)
{
    int from = 0;
    int to = 0;
#pragma omp parallel
#pragma omp single
    {
        omp_depend_t object;
        omp_event_handle_t event = 0;
#pragma omp depobj(object) depend(in : from)
#pragma omp task detach(event) depend(out : from)
        CHECK(to == 0);
        CHECK(omp_target_memcpy_async(&to, &from, sizeof to, 0, 0, 0, 0, 1, &object) == 0);
        from = 5;
        omp_fulfill_event(event);
#pragma omp taskwait
        CHECK(to == 5);
    }
}

static void must_refuse(struct ending ending, const char *text)
{
    CHECK(WIFEXITED(ending.status) && WEXITSTATUS(ending.status) == EXIT_FAILURE);
    must_say(ending, text);
}

int acc_get_num_devices(int kind);

static void run_mode(const char *mode)
{
    if (strcmp(mode, "openacc") == 0) {
        acc_get_num_devices(0);
    } else if (strcmp(mode, "error") == 0) {
#pragma omp error at(execution) severity(warning) message("100%s")
#pragma omp error at(execution)
    } else {
#pragma omp target if (strcmp(mode, "offload") == 0)
        CHECK(omp_get_level() == 0);
    }
}

static void what_cannot_be_done_ends_the_program(void)
{
    must_refuse(RERUN("openacc", NULL), "acc_get_num_devices() was called");
    must_refuse(RERUN("offload", "OMP_TARGET_OFFLOAD=mandatory"), "MANDATORY");
    must_pass(RERUN("stay", "OMP_TARGET_OFFLOAD=mandatory"));
    must_pass(RERUN("offload", "OMP_DEFAULT_DEVICE=3"));
    must_refuse(RERUN("error", NULL), "encountered: 100%s\n\nlibgomp: fatal error: ");
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        run_mode(argv[1]);
        return 0;
    }
    RUN(what_cannot_be_done_ends_the_program);
    RUN(each_team_runs_once_under_its_limit);
    RUN(a_target_region_is_an_initial_thread);
    RUN(a_deferred_region_has_copies_and_keeps_its_order);
    RUN(blocks_are_copied);
    RUN(a_copy_may_be_a_task);
}
