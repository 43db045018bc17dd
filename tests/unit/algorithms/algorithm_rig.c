#include "algorithm_rig.h"

#include "os/vectors.h"
#include "support/check.h"
#include "support/sizes.h"

#include <stdatomic.h>
#include <stdlib.h>

skua_pool *pool_of(size_t threads)
{
    skua_config config = SKUA_CONFIG_INIT;
    config.core_threads = threads;
    skua_pool *pool = NULL;
    CHECK(skua_pool_create(&pool, &config) == SKUA_OK);
    return pool;
}

void pool_end(skua_pool *pool)
{
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
}

void on_every_pool(struct rng *rng, size_t rounds, void (*trial)(skua_pool *, struct rng *))
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = pool_of(workers);
        for (size_t round = 0; round < rounds; round++)
            trial(pool, rng);
        pool_end(pool);
    }
}

size_t any_magnitude(struct rng *rng, unsigned bits)
{
    return rng_below(rng, ((size_t)1 << rng_below(rng, bits + 1)) + 1);
}

size_t any_option(struct rng *rng, unsigned bits)
{
    return rng_below(rng, 2) ? any_magnitude(rng, bits) : 0;
}

size_t any_begin(struct rng *rng, size_t count)
{
    size_t choices[] = {0, count < UINT32_MAX ? UINT32_MAX - count / 2 : 1, SIZE_MAX - count};
    return choices[rng_below(rng, 3)];
}

void *zeroed(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    CHECK(memory);
    return memory;
}

/* relaxed throughout, so that allocating orders nothing for ThreadSanitizer. */
static atomic_size_t limit = SIZE_MAX;
static atomic_size_t refusals;
static atomic_size_t refusal_odds;
static atomic_size_t largest_request;

void limit_allocations(size_t bytes)
{
    atomic_store_explicit(&limit, bytes, memory_order_relaxed);
}

size_t refused_allocations(void)
{
    return atomic_load_explicit(&refusals, memory_order_relaxed);
}

void refuse_allocations_at_random(size_t odds)
{
    atomic_store_explicit(&refusal_odds, odds, memory_order_relaxed);
}

size_t take_largest_request(void)
{
    return atomic_exchange_explicit(&largest_request, 0, memory_order_relaxed);
}

static void note_request(size_t bytes)
{
    size_t largest = 0;
    while (largest < bytes &&
           !atomic_compare_exchange_weak_explicit(&largest_request, &largest, bytes,
                                                  memory_order_relaxed, memory_order_relaxed))
        continue;
}

static bool refuses(size_t bytes)
{
    static _Thread_local struct rng dice;
    note_request(bytes);
    size_t odds = atomic_load_explicit(&refusal_odds, memory_order_relaxed);
    bool unlucky = odds > 0 && rng_below(&dice, odds) == 0;
    if (!unlucky && bytes <= atomic_load_explicit(&limit, memory_order_relaxed))
        return false;
    atomic_fetch_add_explicit(&refusals, 1, memory_order_relaxed);
    return true;
}

void *__real_malloc(size_t bytes);
void *__real_aligned_alloc(size_t alignment, size_t bytes);
void *__wrap_malloc(size_t bytes);
void *__wrap_aligned_alloc(size_t alignment, size_t bytes);

void *__wrap_malloc(size_t bytes)
{
    return refuses(bytes) ? NULL : __real_malloc(bytes);
}

void *__wrap_aligned_alloc(size_t alignment, size_t bytes)
{
    return refuses(bytes) ? NULL : __real_aligned_alloc(alignment, bytes);
}

enum vectors __real_vectors_available(void);
enum vectors __wrap_vectors_available(void);

static enum vectors widest_vectors = VECTORS_AVX512;

enum vectors __wrap_vectors_available(void)
{
    enum vectors available = __real_vectors_available();
    return available < widest_vectors ? available : widest_vectors;
}

int limit_vectors_at_random(struct rng *rng)
{
    widest_vectors = (enum vectors)rng_below(rng, __real_vectors_available() + 1);
    return (int)widest_vectors;
}
