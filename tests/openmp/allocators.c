/* allocators.c: memory allocators and their traits. */
#include "rerun.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/wait.h>

#define MAKE(...)                                                                          \
    omp_init_allocator(omp_default_mem_space,                                              \
                       sizeof(omp_alloctrait_t[]){__VA_ARGS__} / sizeof(omp_alloctrait_t), \
                       (omp_alloctrait_t[]){__VA_ARGS__})

/* The compiler would take the alignment on trust, and object to the size. */
static bool is_aligned(void *volatile memory, size_t alignment)
{
    return memory && (uintptr_t)memory % alignment == 0;
}
static volatile size_t huge = SIZE_MAX - 8;

static void bad_traits_give_no_allocator(void)
{
    CHECK(MAKE({omp_atk_alignment, 24}) == omp_null_allocator);
    CHECK(MAKE({omp_atk_access, omp_atv_blocked}) == omp_null_allocator);
    CHECK(MAKE({omp_atk_fallback, omp_atv_allocator_fb}) == omp_null_allocator);
    CHECK(MAKE({(omp_alloctrait_key_t)99, 1}) == omp_null_allocator);
    CHECK(omp_init_allocator((omp_memspace_handle_t)99, 0, NULL) == omp_null_allocator);
}

static void impossible_sizes_give_no_memory(void)
{
    CHECK(!omp_alloc(0, omp_default_mem_alloc) && !omp_alloc(huge, omp_default_mem_alloc));
    CHECK(!omp_calloc(huge / 2 + 9, 2, omp_default_mem_alloc));
}

static void a_pool_is_shared_exactly(void)
{
    omp_allocator_handle_t pool =
        MAKE({omp_atk_pool_size, 1000}, {omp_atk_fallback, omp_atv_null_fb});
    atomic_int taken = 0;
#pragma omp parallel
    for (int round = 1; round <= 2; round++) {
        void *blocks[101];
        int count = 0;
        while ((blocks[count] = omp_alloc(10, pool)))
            count++;
        taken += count;
#pragma omp barrier
        CHECK(taken == 100 * round);
        while (count > 0)
            omp_free(blocks[--count], omp_null_allocator);
#pragma omp barrier
    }
    omp_destroy_allocator(pool);
}

static void a_fallback_keeps_the_alignment(void)
{
    omp_allocator_handle_t last =
        MAKE({omp_atk_pool_size, 300}, {omp_atk_fallback, omp_atv_null_fb});
    omp_allocator_handle_t first =
        MAKE({omp_atk_alignment, 4096}, {omp_atk_pool_size, 100},
             {omp_atk_fallback, omp_atv_allocator_fb}, {omp_atk_fb_data, last});
    char *memory = omp_aligned_calloc(64, 100, 2, first);
    CHECK(is_aligned(memory, 4096) && memory[0] == 0 && memory[199] == 0);
    CHECK(!omp_alloc(200, first));
    omp_free(memory, first);
    omp_destroy_allocator(first);
    omp_destroy_allocator(last);
}

static void realloc_keeps_the_bytes_and_the_allocator(void)
{
    omp_allocator_handle_t pool = MAKE({omp_atk_pool_size, 100}, {omp_atk_alignment, 256},
                                       {omp_atk_fallback, omp_atv_null_fb});
    char *volatile text = omp_realloc(NULL, 80, pool, omp_null_allocator);
    memcpy(text, "kept", 5);
    text = omp_realloc(text, 100, omp_null_allocator, omp_null_allocator);
    CHECK(!omp_realloc(text, 101, pool, pool));
    CHECK(is_aligned(text, 256) && strcmp(text, "kept") == 0);
    CHECK(!omp_realloc(text, 0, pool, pool));
    text = omp_alloc(100, pool);
    CHECK(text);
    omp_free(text, pool);
    omp_destroy_allocator(pool);
}

static long locked_kilobytes(void)
{
    char text[4096] = "";
    FILE *file = fopen("/proc/self/status", "re");
    CHECK(file && fread(text, 1, sizeof text - 1, file) > 0 && fclose(file) == 0);
    const char *line = strstr(text, "VmLck:");
    return line ? strtol(line + strlen("VmLck:"), NULL, 10) : -1;
}

static void pinned_memory_is_locked(void)
{
    omp_allocator_handle_t pinned =
        MAKE({omp_atk_pinned, omp_atv_true}, {omp_atk_fallback, omp_atv_null_fb});
    void *memory = omp_alloc(10000, pinned);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) /* they ignore mlock() */
    CHECK(!memory || locked_kilobytes() != 0);
#endif
    omp_free(memory, pinned);
    CHECK(locked_kilobytes() <= 0);
    omp_destroy_allocator(pinned);
}

static void the_clause_uses_the_default_allocator(void)
{
    omp_allocator_handle_t aligned = MAKE({omp_atk_alignment, 1024});
    omp_set_default_allocator(aligned);
    int value = 7;
#pragma omp parallel firstprivate(value) allocate(value)
    CHECK(is_aligned(&value, 1024) && value == 7 && omp_get_default_allocator() == aligned);
    omp_set_default_allocator(omp_default_mem_alloc);
    omp_destroy_allocator(aligned);
}

static void exhaust_pool_that_aborts(void)
{
    static omp_allocator_handle_t pool;
    pool = MAKE({omp_atk_pool_size, 8}, {omp_atk_fallback, omp_atv_abort_fb});
    CHECK(!omp_alloc(9, pool));
}

static void an_allocator_may_end_the_program(void)
{
    struct ending ending = child_run(exhaust_pool_that_aborts);
    CHECK(WIFEXITED(ending.status) && WEXITSTATUS(ending.status) != 0);
    must_say(ending, "out of memory, for 9 bytes");
}

/* What gfortran 14 calls. */
void GOMP_add_alloc(void *memory);
bool GOMP_is_alloc(void *memory);

static void an_allocation_is_recognised_once(void)
{
#pragma omp parallel
    {
        char scalars[50];
        for (int i = 0; i < 50; i += 2)
            GOMP_add_alloc(&scalars[i]);
        for (int i = 0; i < 50; i++)
            CHECK(GOMP_is_alloc(&scalars[i]) == (i % 2 == 0) && !GOMP_is_alloc(&scalars[i]));
    }
}

int main(void)
{
    RUN(an_allocator_may_end_the_program);
    RUN(bad_traits_give_no_allocator);
    RUN(impossible_sizes_give_no_memory);
    RUN(a_pool_is_shared_exactly);
    RUN(a_fallback_keeps_the_alignment);
    RUN(realloc_keeps_the_bytes_and_the_allocator);
    RUN(pinned_memory_is_locked);
    RUN(the_clause_uses_the_default_allocator);
    RUN(an_allocation_is_recognised_once);
}
