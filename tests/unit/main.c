/* main.c: the entry point of every Criterion program. It gives all tests the same time limit.
 *
 * Criterion's --timeout does nothing to a test that has no limit of its own, and tests with
 * different limits can lose them when they run side by side.
 */
#include "support/sizes.h"

#include <criterion/criterion.h>
#include <criterion/internal/ordered-set.h>
#include <stdlib.h>

static void limit_suite(struct criterion_suite_set *suite, double seconds)
{
    FOREACH_SET (struct criterion_test *test, suite->tests)
        test->data->timeout = seconds;
}

int main(int argc, char **argv)
{
    struct criterion_test_set *tests = criterion_initialize();
    FOREACH_SET (struct criterion_suite_set *suite, tests->suites)
        limit_suite(suite, (double)test_size(60, 1200));

    bool passed = !criterion_handle_args(argc, argv, true) || criterion_run_all_tests(tests);
    criterion_finalize(tests);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
