#include "profile.h"

#include "manycore/machine.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Several times the number of accesses in the program's code. */
enum {
    MAX_SITES = 1 << 16
};

static struct site {
    const void *address;
    uint64_t transfers;
    double lost_ns;
} sites[MAX_SITES];

struct counts counts;

static struct site *find(const void *address)
{
    size_t slot = (uintptr_t)address % MAX_SITES;
    while (sites[slot].address && sites[slot].address != address)
        slot = (slot + 1) % MAX_SITES;
    sites[slot].address = address;
    return &sites[slot];
}

void profile_transfer(const void *site)
{
    counts.transfers++;
    find(site)->transfers++;
}

void profile_wait(const void *site, double ns)
{
    find(site)->lost_ns += ns;
}

void machine_reset_counts(void)
{
    counts = (struct counts){0};
    memset(sites, 0, sizeof sites);
}

void machine_print_findings(void)
{
    printf("\"membarriers\": %" PRIu64 ", \"thread_starts\": %" PRIu64 ", \"futex_wakes\": %" PRIu64
           ", \"transfers\": %" PRIu64 ", \"sites\": [",
           counts.membarriers, counts.thread_starts, counts.futex_wakes, counts.transfers);
    const char *separator = "";
    for (const struct site *site = sites; site < sites + MAX_SITES; site++) {
        if (!site->address)
            continue;
        printf("%s[%" PRIuPTR ", %" PRIu64 ", %.0f]", separator, (uintptr_t)site->address,
               site->transfers, site->lost_ns);
        separator = ", ";
    }
    printf("]");
}
