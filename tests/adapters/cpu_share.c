/* cpu_share.c: the MPI example's pool sizes, on machines that are made up. */
#include "cpu_share.h"

#include <criterion/criterion.h>

enum {
    MAX_RANKS = 4
};

struct rank {
    unsigned first_cpu;
    unsigned cpus;
    unsigned expected_threads;
};

/* The list ends with a rank that has no CPUs. */
static void expect_shares(unsigned quota, const struct rank ranks[MAX_RANKS])
{
    for (unsigned rank = 0; rank < MAX_RANKS && ranks[rank].cpus > 0; rank++) {
        struct rank_cpus all[MAX_RANKS] = {0};
        unsigned count = 0;
        for (; count < MAX_RANKS && ranks[count].cpus > 0; count++) {
            for (size_t i = 0; i < ranks[count].cpus; i++)
                CPU_SET(ranks[count].first_cpu + i, &all[count].allowed);
            all[count].usable = ranks[count].cpus < quota ? ranks[count].cpus : quota;
        }
        cr_assert_eq(cpu_share(all, count, rank), ranks[rank].expected_threads, "rank %u", rank);
    }
}

#define NO_QUOTA CPU_SETSIZE
#define EXPECT_SHARES(quota, ...) expect_shares(quota, (struct rank[MAX_RANKS]){__VA_ARGS__})

Test(cpu_share, bound_ranks_keep_their_own_cpus)
{
    EXPECT_SHARES(NO_QUOTA, {0, 6, 6}, {6, 2, 2}, {CPU_SETSIZE - 3, 3, 3});
}

Test(cpu_share, unbound_ranks_divide_the_machine)
{
    EXPECT_SHARES(NO_QUOTA, {0, 8, 3}, {0, 8, 3}, {0, 8, 2});
}

Test(cpu_share, ranks_bound_to_a_socket_divide_that)
{
    EXPECT_SHARES(NO_QUOTA, {0, 8, 4}, {8, 8, 8}, {0, 8, 4});
}

Test(cpu_share, more_ranks_than_cpus_get_a_thread_each)
{
    EXPECT_SHARES(NO_QUOTA, {0, 2, 1}, {0, 2, 1}, {0, 2, 1});
}

Test(cpu_share, a_quota_is_divided_too)
{
    EXPECT_SHARES(5, {0, 64, 3}, {0, 64, 2});
    EXPECT_SHARES(1, {0, 64, 1}, {0, 64, 1});
}
