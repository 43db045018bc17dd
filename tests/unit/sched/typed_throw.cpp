/* A stolen typed task throws, which must end the process. tests/scripts/typed.sh runs this.
 * Usage: typed_throw worker|waiter. The waiter steals in a sync, with a handler above it. */
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <sched.h>
#include <skua.h>
#include <unistd.h>

namespace
{

std::atomic<bool> has_begun;

/* Out of the compiler's sight, as a function of another file would be. */
void (*volatile raise_error)() = [] { throw 1; };

SKUA_TASK(int, failing, (int, number))
{
    raise_error();
    return number;
}

SKUA_VOID_TASK(leave_to_a_thief, (int, number))
{
    has_begun = true;
    failing_task task = failing_spawn(number);
    pause();
    failing_sync(task);
}

void wait_for_a_worker()
{
    leave_to_a_thief_task task = leave_to_a_thief_spawn(1);
    while (!has_begun)
        sched_yield();
    leave_to_a_thief_sync(task);
}

void (*volatile wait_opaquely)() = wait_for_a_worker;

} // namespace

int main(int argc, char **argv)
{
    skua_config config = skua_config_fixed(2);
    if (argc != 2 || skua_default_pool_configure(&config) != SKUA_OK)
        return EXIT_FAILURE;
    try {
        if (strcmp(argv[1], "waiter") == 0)
            wait_opaquely();
        else
            leave_to_a_thief(1);
    } catch (int) {
        _exit(EXIT_SUCCESS);
    }
    return EXIT_FAILURE;
}
