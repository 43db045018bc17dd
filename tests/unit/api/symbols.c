/* The inline functions as a binding sees them: symbols of the shared library. */
#include <criterion/criterion.h>
#include <dlfcn.h>
#include <skua.h>
#include <string.h>

static void (*spawn_symbol)(skua_task *, void (*)(void *), void *);
static void (*sync_symbol)(skua_task *);
static void (*join_symbol)(void (*)(void *), void *, void (*)(void *), void *);

static void look_up(void *function, const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    cr_assert_not_null(address, "%s is not exported", name);
    memcpy(function, &address, sizeof address);
}

/* Takes turns between the symbols and the inline forms, also within one task. */
static void fib(void *arg)
{
    long *number = arg;
    if (*number < 2)
        return;
    long first = *number - 1;
    long second = *number - 2;
    skua_task task;
    if (*number % 3 == 0) {
        join_symbol(fib, &first, fib, &second);
    } else if (*number % 3 == 1) {
        spawn_symbol(&task, fib, &first);
        fib(&second);
        skua_sync(&task);
    } else {
        skua_spawn(&task, fib, &first);
        fib(&second);
        sync_symbol(&task);
    }
    *number = first + second;
}

Test(symbols, mix_with_the_inline_forms)
{
    look_up(&spawn_symbol, "skua_spawn");
    look_up(&sync_symbol, "skua_sync");
    look_up(&join_symbol, "skua_join");
    long number = 28;
    skua_run(NULL, fib, &number);
    cr_assert_eq(number, 317811);
}

Test(symbols, a_flag_can_be_polled)
{
    bool (*is_raised)(const skua_flag *);
    look_up(&is_raised, "skua_flag_is_raised");
    skua_flag flag = {0};
    cr_assert_not(is_raised(&flag));
    cr_assert(skua_flag_raise(&flag));
    cr_assert(is_raised(&flag));
}

Test(symbols, internals_stay_hidden)
{
    cr_assert_not_null(dlsym(RTLD_DEFAULT, "skua_run"));
    cr_assert_null(dlsym(RTLD_DEFAULT, "worker_main"));
    cr_assert_null(dlsym(RTLD_DEFAULT, "this_thread"));
}
