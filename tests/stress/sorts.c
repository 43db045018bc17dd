/* sorts.c: each way of sorting, on arrays long enough to be shared out, for ThreadSanitizer.
 *
 * Element i starts with the key that a permutation gives it, and ends with the same, so the result
 * is known without a reference.
 */
#include "support/check.h"
#include "support/rng.h"
#include "support/sizes.h"
#include "support/watchdog.h"

#include <skua.h>
#include <stdlib.h>

SKUA_SORT(uint64_t, sort_numbers, a, b, (void))
{
    return *a < *b;
}

static int by_key(const void *a, const void *b, void *unused)
{
    (void)unused;
    return *(const uint64_t *)a > *(const uint64_t *)b;
}

enum way {
    BY_KEY,
    TYPED,
    BY_FUNCTION
};

/* Keys are shuffled within blocks of `reach`. A short reach makes short cycles. */
static void check_way(skua_pool *pool, struct rng *rng, enum way way, size_t words, size_t count,
                      size_t reach)
{
    watchdog_arm("a sort", 60);
    CHECK(count * words > 0);
    uint64_t *items = calloc(count * words, sizeof *items);
    CHECK(items);
    for (size_t i = 0; i < count; i++) {
        size_t other = i - rng_below(rng, i % reach + 1);
        items[i * words] = items[(i + 1) * words - 1] = items[other * words];
        items[other * words] = items[(other + 1) * words - 1] = i;
    }

    if (way == BY_KEY)
        CHECK(skua_sort_by_key(pool, items, count, words * sizeof *items, 0, SKUA_KEY_I64) ==
              SKUA_OK);
    else if (way == TYPED)
        sort_numbers(pool, items, count);
    else
        skua_sort(pool, items, count, words * sizeof *items, by_key, NULL);

    for (size_t i = 0; i < count; i++)
        CHECK(items[i * words] == i && items[(i + 1) * words - 1] == i);
    free(items);
}

int main(void)
{
    struct rng rng = rng_seeded();
    skua_config config = skua_config_cpu();
    config.core_threads = 4;
    skua_pool *pool;
    CHECK(skua_pool_create(&pool, &config) == SKUA_OK);
    for (size_t round = test_size(1, 100); round > 0; round--) {
        size_t count = 70000 + rng_below(&rng, 9999);
        check_way(pool, &rng, BY_KEY, 1, 2 * count, SIZE_MAX);
        check_way(pool, &rng, BY_KEY, 2, count, SIZE_MAX);
        check_way(pool, &rng, TYPED, 1, count, SIZE_MAX);
        check_way(pool, &rng, BY_FUNCTION, 13, count / 4, SIZE_MAX);
        check_way(pool, &rng, BY_FUNCTION, 13, count / 4, 2 + rng_below(&rng, 200));
    }
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
    return 0;
}
