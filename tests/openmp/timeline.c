/* timeline.c: what SKUA_TRACE shows of an OpenMP program that knows nothing of it. */
#include "harness.h"

#include "hostile/child.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REGIONS 3
#define TASKS 5

static int visits;

static void visit(void)
{
#pragma omp atomic
    visits++;
}

static void traced_program(void)
{
    for (int i = 0; i < REGIONS; i++) {
#pragma omp parallel
        {
            visit();
#pragma omp barrier
            visit();
        }
    }
#pragma omp parallel num_threads(1)
    visit();
#pragma omp parallel
#pragma omp master
    for (int i = 0; i < TASKS; i++) {
#pragma omp task
        visit();
    }
    omp_event_handle_t event = 0; /* so that the first is in flight until the second exists */
#pragma omp task detach(event) depend(out : visits)
    visit();
#pragma omp task depend(in : visits)
    visit();
    omp_fulfill_event(event);
#pragma omp taskwait
}

static char path[] = "/tmp/skua-timeline-XXXXXX";
static char *program;

static void become_traced_program(void)
{
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): a child has one thread */
    CHECK(setenv("SKUA_TRACE", path, 1) == 0);
    execl(program, program, "traced", (char *)NULL);
    FAIL("cannot run %s", program);
}

/* The file has one event on each line. */
static int count_lines(const char *first, const char *second)
{
    FILE *file = fopen(path, "re");
    CHECK(file);
    int count = 0;
    for (char line[512]; fgets(line, sizeof line, file);)
        count += strstr(line, first) && strstr(line, second);
    CHECK(fclose(file) == 0);
    return count;
}

/* With OMP_NUM_THREADS=1, the program has no second thread and no pool. */
static void each_part_of_each_region_is_in_the_file_at_exit(void)
{
    CHECK(close(mkstemp(path)) == 0);
    child_must_pass(become_traced_program);
    int parts = REGIONS * omp_get_max_threads();
    int first = count_lines("\"name\":\"traced_program._omp_fn.0\"", "\"cat\":\"member\"");
    int second = count_lines("\"name\":\"traced_program._omp_fn.1\"", "\"cat\":\"member\"");
    CHECK(first == parts && second == 1);
    CHECK(count_lines("\"name\":\"barrier\"", "\"cat\":\"barrier\"") == parts);
    CHECK(count_lines("\"name\":\"traced_program._omp_fn.3\"", "\"cat\":\"task\"") == TASKS);
    CHECK(count_lines("\"ph\":\"s\"", "") == 1 && count_lines("\"ph\":\"f\"", "") == 1);
    CHECK(count_lines("thread_name", "") >= omp_get_max_threads());
    CHECK(count_lines("],", "\"dropped_events\":0}}") == 1);
    CHECK(unlink(path) == 0);
}

int main(int argc, char **argv)
{
    program = argv[0];
    if (argc > 1)
        traced_program();
    else
        RUN(each_part_of_each_region_is_in_the_file_at_exit);
    return 0;
}
