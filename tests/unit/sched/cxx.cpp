/* The headers from C++17, against the shared library. */
#include "typed_cases.h"

#include <criterion/criterion.h>
#include <string_view>
#include <vector>

namespace
{

skua_pool *open_pool(size_t workers)
{
    skua_config config = SKUA_CONFIG_INIT;
    config.core_threads = workers;
    skua_pool *pool = nullptr;
    cr_assert_eq(skua_pool_create(&pool, &config), SKUA_OK);
    return pool;
}

SKUA_TASK(std::string_view, tail, (std::string_view, text)(size_t, count))
{
    return text.substr(text.size() - count);
}

struct metres {
    explicit metres(int count) : value(count)
    {
    }
    int value;
};

SKUA_TASK(metres, twice, (metres, length))
{
    return metres(2 * length.value);
}

SKUA_TASK(bool, is_odd, (unsigned, number));
SKUA_VOID_TASK(find_even, (unsigned, number)(bool *, answer));

bool is_odd(unsigned number)
{
    bool answer = false;
    if (number > 0)
        find_even_sync(find_even_spawn(number - 1, &answer));
    return answer;
}

void find_even(unsigned number, bool *answer)
{
    *answer = number == 0 || is_odd_sync(is_odd_spawn(number - 1));
}

} // namespace

Test(cxx, typed_tasks)
{
    for (size_t workers : {1, 2, 3, 8, 64}) {
        skua_pool *pool = open_pool(workers);
        trial attempt = {workers > 1, 0};
        skua_run(pool, try_signatures, &attempt);
        cr_assert_eq(attempt.wrong, 0);
        long number = 25;
        skua_run(pool, replace_by_fib, &number);
        cr_assert_eq(number, 75025);
        cr_assert_eq(skua_pool_destroy(pool), SKUA_OK);
    }
}

Test(cxx, a_class_as_argument_and_result)
{
    cr_assert(tail_sync(tail_spawn("fork and join", 4)) == "join");
    cr_assert_eq(twice_sync(twice_spawn(metres(4))).value, 8, "needs no default constructor");
}

Test(cxx, tasks_that_are_declared_first_and_defined_later)
{
    cr_assert(is_odd(7));
    cr_assert_not(is_odd(10));
}

Test(cxx, a_lambda_as_a_loop_body)
{
    std::vector<int> counts(10000);
    skua_for(
        nullptr, 0, counts.size(),
        [](size_t begin, size_t end, void *arg) {
            for (size_t i = begin; i < end; i++)
                static_cast<int *>(arg)[i]++;
        },
        counts.data());
    cr_assert(counts == std::vector<int>(counts.size(), 1));
}
