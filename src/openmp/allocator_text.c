#include "openmp/allocator_text.h"

#include "openmp/routines.h"
#include "openmp/scan.h"

#include <string.h>

/* Each word is at the index of its number. */
static const char *const allocators[] = {"",
                                         "omp_default_mem_alloc",
                                         "omp_large_cap_mem_alloc",
                                         "omp_const_mem_alloc",
                                         "omp_high_bw_mem_alloc",
                                         "omp_low_lat_mem_alloc",
                                         "omp_cgroup_mem_alloc",
                                         "omp_pteam_mem_alloc",
                                         "omp_thread_mem_alloc",
                                         NULL};
static const char *const memspaces[] = {"omp_default_mem_space", "omp_large_cap_mem_space",
                                        "omp_const_mem_space",   "omp_high_bw_mem_space",
                                        "omp_low_lat_mem_space", NULL};
static const char *const keys[] = {"",         "sync_hint", "alignment", "access",    "pool_size",
                                   "fallback", "",          "pinned",    "partition", NULL};
static const char *const values[] = {
    "false", "true",        "",        "contended", "uncontended",    "serialized", "private",
    "all",   "thread",      "pteam",   "cgroup",    "default_mem_fb", "null_fb",    "abort_fb",
    "",      "environment", "nearest", "blocked",   "interleaved",    NULL};

static char *accepted;

static bool scan_trait(const char **text, struct allocator_trait *trait)
{
    uint32_t key;
    if (!scan_choice(text, keys, &key) || !scan_char(text, '='))
        return false;
    int64_t number = 0;
    uint32_t word = 0;
    bool is_number = key == TRAIT_ALIGNMENT || key == TRAIT_POOL_SIZE;
    bool is_valid =
        is_number ? scan_number(text, 1, INT64_MAX, &number) : scan_choice(text, values, &word);
    *trait = (struct allocator_trait){(int)key, is_number ? (uintptr_t)number : word};
    return is_valid;
}

static uintptr_t scan_handle(const char **text)
{
    uint32_t index;
    if (scan_choice(text, allocators, &index))
        return scan_is_over(*text) ? index : NULL_ALLOCATOR;
    if (!scan_choice(text, memspaces, &index))
        return NULL_ALLOCATOR;
    struct allocator_trait traits[TRAIT_PARTITION];
    int count = 0;
    while (count < TRAIT_PARTITION && scan_char(text, count == 0 ? ':' : ','))
        if (!scan_trait(text, &traits[count++]))
            return NULL_ALLOCATOR;
    return scan_is_over(*text) ? omp_init_allocator(index, count, traits) : NULL_ALLOCATOR;
}

bool allocator_scan(const char **text, uintptr_t *handle)
{
    const char *whole = *text;
    *handle = scan_handle(text);
    if (*handle != NULL_ALLOCATOR)
        accepted = strdup(whole);
    return *handle != NULL_ALLOCATOR;
}

void allocator_print_initial(FILE *out)
{
    (void)fputs(accepted ? accepted : allocators[DEFAULT_ALLOCATOR], out);
}
