/* P15: the k-th allocation, thread or descriptor is refused, for every k. Calls fail cleanly, no
 * accepted work is lost, and nothing leaks. The linker's --wrap sends the library's calls here. */
#include "tour.h"

#include "support/check.h"
#include "support/sizes.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <string.h>

/* --- Refusing --- */

enum resource {
    MEMORY,
    THREADS,
    DESCRIPTORS
};

enum {
    TIMER_REFUSALS = 3
};

static enum resource scarce;
static size_t first_refused = SIZE_MAX;
static size_t refusals_in_a_row;
static atomic_size_t requests;
static atomic_size_t timer_refusals;

static bool is_timer_thread(void)
{
    char name[16];
    CHECK(pthread_getname_np(pthread_self(), name, sizeof name) == 0);
    return strcmp(name, "skua-timer") == 0;
}

/* A timer that is due tries again until it gets what it needs, so that ends a shortage. */
static bool grants(enum resource resource, int error)
{
    if (resource != scarce || timer_refusals > TIMER_REFUSALS)
        return true;
    size_t number = requests++;
    if (number < first_refused || number - first_refused >= refusals_in_a_row)
        return true;
    tour_may_be_refused = true;
    timer_refusals += is_timer_thread();
    errno = error;
    return false;
}

/* --- What the library has allocated and not freed. It also frees what libc allocated for it. ---
 */

static pthread_mutex_t blocks_lock = PTHREAD_MUTEX_INITIALIZER;
static void *blocks;

static int compare_addresses(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static void *remember(void *block)
{
    CHECK(block && pthread_mutex_lock(&blocks_lock) == 0);
    CHECK(tsearch(block, &blocks, compare_addresses));
    CHECK(pthread_mutex_unlock(&blocks_lock) == 0);
    return block;
}

static void *forget(void *block)
{
    CHECK(pthread_mutex_lock(&blocks_lock) == 0);
    tdelete(block, &blocks, compare_addresses);
    CHECK(pthread_mutex_unlock(&blocks_lock) == 0);
    return block;
}

#define WRAP(result, name, parameters) \
    result __real_##name parameters;   \
    result __wrap_##name parameters;   \
    result __wrap_##name parameters

WRAP(void *, malloc, (size_t size))
{
    return grants(MEMORY, ENOMEM) ? remember(__real_malloc(size)) : NULL;
}

WRAP(void *, calloc, (size_t count, size_t size))
{
    return grants(MEMORY, ENOMEM) ? remember(__real_calloc(count, size)) : NULL;
}

WRAP(void *, aligned_alloc, (size_t alignment, size_t size))
{
    return grants(MEMORY, ENOMEM) ? remember(__real_aligned_alloc(alignment, size)) : NULL;
}

WRAP(void *, reallocarray, (void *block, size_t count, size_t size))
{
    return grants(MEMORY, ENOMEM) ? remember(__real_reallocarray(forget(block), count, size))
                                  : NULL;
}

WRAP(char *, strdup, (const char *text))
{
    return grants(MEMORY, ENOMEM) ? remember(__real_strdup(text)) : NULL;
}

WRAP(void, free, (void *block))
{
    __real_free(forget(block));
}

WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*entry)(void *), void *arg))
{
    return grants(THREADS, EAGAIN) ? __real_pthread_create(thread, attributes, entry, arg) : EAGAIN;
}

WRAP(int, eventfd, (unsigned count, int flags))
{
    return grants(DESCRIPTORS, EMFILE) ? __real_eventfd(count, flags) : -1;
}

/* --- The tests --- */

static void keep(void *block)
{
    (void)block;
}

static void refuse_each_in(void (*tour)(void), size_t fewest)
{
    first_refused = 0;
    do {
        requests = timer_refusals = 0;
        tour_may_be_refused = false;
        tour();
        if (blocks)
            FAIL("a leak after request %zu was refused", first_refused);
    } while (requests > first_refused++);
    cr_assert_gt(first_refused, fewest);
}

static void refuse_each_in_turn(enum resource resource, size_t in_a_row, size_t fewest)
{
    /* Work that finds no context falls back on the default pool, which is never freed. */
    skua_config alone = skua_config_single();
    CHECK(skua_default_pool_configure(&alone) == SKUA_OK);
    tour_tasks(NULL);
    tdestroy(blocks, keep);
    blocks = NULL;

    scarce = resource;
    refusals_in_a_row = in_a_row;
    for (size_t pass = test_size(1, 50); pass > 0; pass--) {
        refuse_each_in(tour_new_pool, fewest);
        refuse_each_in(tour_observed_pool, fewest / 2);
    }
}

Test(faults, one_allocation_fails)
{
    refuse_each_in_turn(MEMORY, 1, 100);
}

Test(faults, memory_runs_out)
{
    refuse_each_in_turn(MEMORY, SIZE_MAX, 100);
}

Test(faults, one_thread_does_not_start)
{
    refuse_each_in_turn(THREADS, 1, 3);
}

Test(faults, threads_run_out)
{
    refuse_each_in_turn(THREADS, SIZE_MAX, 3);
}

Test(faults, descriptors_run_out)
{
    refuse_each_in_turn(DESCRIPTORS, SIZE_MAX, 1);
}

static int nap(void *runs)
{
    ++*(atomic_size_t *)runs;
    return (int)skua_sleep(1000000);
}

/* A tour is over before a pool's first change of size. */
Test(faults, threads_run_out_as_a_pool_sizes_itself)
{
    scarce = THREADS;
    first_refused = 1;
    refusals_in_a_row = SIZE_MAX;
    skua_config config = skua_config_io(SKUA_MAX_THREADS);
    config.self_sizing = true;
    config.queue_capacity = 8;
    skua_pool *pool;
    CHECK(skua_pool_create(&pool, &config) == SKUA_OK);

    atomic_size_t runs = 0;
    size_t accepted = 0;
    size_t first_limit = skua_pool_stats(pool).thread_limit;
    for (size_t after_growth = 0; after_growth < 20; accepted++) {
        CHECK(skua_execute(pool, nap, &runs) == SKUA_OK);
        after_growth += skua_pool_stats(pool).thread_limit > first_limit;
    }
    cr_assert_eq(skua_pool_stats(pool).peak_threads, 1);
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
    cr_assert(runs == accepted && requests > 1 && !blocks);
}
