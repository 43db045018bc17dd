/* Stolen tasks whose types are not what they seem. tests/scripts/typed.sh builds this as C and as
 * C++, with each compiler. */
#include "typed_shared.h"

#include <assert.h>
#include <sched.h>
#include <skua.h>

typedef int triple[3];
typedef char page[4096];
typedef int function(int);
typedef long wide;
typedef float vector __attribute__((vector_size(16), may_alias));

static bool has_begun;

static void note_begun(void)
{
    __atomic_store_n(&has_begun, true, __ATOMIC_RELAXED);
}

static void await_thief(void)
{
    while (!__atomic_exchange_n(&has_begun, false, __ATOMIC_RELAXED))
        sched_yield();
}

/* Set `result` to what a thief makes of the task. */
#define STEAL(result, name, ...)                      \
    do {                                              \
        name##_task task = name##_spawn(__VA_ARGS__); \
        await_thief();                                \
        (result) = name##_sync(task);                 \
    } while (0)

SKUA_TASK(int, arrays, (triple, a)(const triple, b)(page, c)(int[2][3], d))
{
    note_begun();
    return ++a[2] + b[1] + c[4095] + d[1][0];
}

static int negate(int number)
{
    return -number;
}

SKUA_TASK(int, functions, (function, f)(int (*)(int), g)(int, number))
{
    note_begun();
    return f(number) + g(number);
}

SKUA_TASK(const int, qualified, (const int, a)(volatile int, b)(const int *__restrict, c))
{
    note_begun();
    return a + b + *c;
}

/* The second parameter hides the type of the first. */
SKUA_TASK(wide, hidden, (wide, number)(char, wide))
{
    note_begun();
    return number + wide;
}

SKUA_TASK(vector, doubled, (vector, numbers))
{
    note_begun();
    return numbers + numbers;
}

SKUA_TASK(int, no_parameters, (void))
{
    note_begun();
    return 42;
}

SKUA_VOID_TASK(empty_list, ())
{
    note_begun();
}

struct fixed {
    const int first, second, third;
};

SKUA_TASK(struct fixed, constant, (struct fixed, numbers)(char *const __restrict, text))
{
    note_begun();
    struct fixed sum = {numbers.first + numbers.second + numbers.third + *text, 0, 0};
    return sum;
}

/* What a matrix multiply takes, which is too much for a slot. */
SKUA_TASK(double, corner,
          (double *__restrict, c)(const double *__restrict const, a)(const double *, b)(
              const size_t, rows)(size_t, columns)(size_t, depth)(long double, scale))
{
    note_begun();
    return *c = a[rows] * b[columns] * (double)depth * (double)scale;
}

static void try_scoped(void)
{
    const struct fixed numbers = {1, 2, 3};
    char ten = 10;
    SKUA_SPAWN(sum, constant, numbers, &ten);
    await_thief();
    SKUA_SPAWN(answer, no_parameters, );
    await_thief();
    SKUA_SPAWN(left_to_the_block, empty_list, );
    await_thief();
    int total = SKUA_SYNC(sum).first + SKUA_SYNC(answer);
    assert(total == 58);
}

#ifdef __cplusplus
SKUA_VOID_TASK(set, (bool *, flag))
{
    *flag = true;
}

static void try_unwinding()
{
    bool has_run = false;
    try {
        SKUA_SPAWN(task, set, &has_run);
        throw 1;
    } catch (int) {
        assert(has_run);
    }
}

/* Its operator gives the address of something else. */
struct handle {
    const long *target;
    const long *operator&() const
    {
        return target;
    }
};

SKUA_TASK(handle, next, (handle, from))
{
    note_begun();
    return {from.target + 1};
}

SKUA_TASK(const long *, member, (handle, from)(const long *handle::*, field))
{
    note_begun();
    return from.*field;
}

static void try_classes()
{
    const long longs[] = {1, 2};
    handle moved;
    STEAL(moved, next, handle{longs});
    assert(moved.target == longs + 1);
    const long *target;
    STEAL(target, member, moved, &handle::target);
    assert(target == longs + 1);
}
#endif

static void try_all(void *unused)
{
    (void)unused;
    static page bytes;
    int rows[2][3] = {{1, 2, 3}, {40, 50, 60}};
    long result;

    bytes[4095] = 100;
    STEAL(result, arrays, rows[0], rows[1], bytes, rows);
    assert(result == 194 && rows[0][2] == 4);
    STEAL(result, functions, negate, negate, 4);
    assert(result == -8);
    STEAL(result, qualified, 100, 10, rows[0]);
    assert(result == 111);
    STEAL(result, hidden, 123456789, 1);
    assert(result == 123456790);

    vector numbers = {1, 2, 3, 4};
    STEAL(numbers, doubled, numbers);
    assert(numbers[0] == 2 && numbers[3] == 8);

    const double factors[] = {2, 3, 5};
    double stored = 0;
    double product;
    STEAL(product, corner, &stored, factors, factors, 1, 2, 7, 2);
    assert(product == 210 && stored == 210);

    try_scoped();
    bool has_marked = false;
    mark_begun_sync(mark_begun_spawn(&has_marked));
    assert(has_marked && count_leaves_sync(count_leaves_spawn(10)) == 1024);
#ifdef __cplusplus
    try_unwinding();
    try_classes();
#endif
}

int main(void)
{
    skua_config config = skua_config_fixed(2);
    skua_pool *pool;
    if (skua_pool_create(&pool, &config) != SKUA_OK)
        return 1;
    skua_run(pool, try_all, NULL);
    return skua_pool_destroy(pool) == SKUA_OK ? 0 : 1;
}
