/* CPU counting, against mock /proc and cgroup trees and the real affinity mask. */
#include "os/cpu_count.h"
#include "os/cgroup.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <ftw.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define OTHER_MOUNT "20 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"
#define V1_MOUNT(subtree, point, controllers) \
    "31 20 0:27 " subtree " " point " rw,nosuid - cgroup cgroup rw," controllers "\n"
#define V2_MOUNT(subtree, point) \
    "30 20 0:26 " subtree " " point " rw shared:4 master:2 - cgroup2 cgroup2 rw,nsdelegate\n"

#define EXPECT_LIMIT(cpus) \
    cr_expect_eq(cgroup_cpu_limit(root), cpus, "got %u", cgroup_cpu_limit(root))

static char root[] = "/tmp/skua-cgroup-XXXXXX";

static void make_root(void)
{
    cr_assert_not_null(mkdtemp(root));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void remove_root(void)
{
    nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS); // NOLINT(concurrency-mt-unsafe)
}

TestSuite(cgroup, .init = make_root, .fini = remove_root);
TestSuite(cpu_count, .init = make_root, .fini = remove_root);

/* Write a file in the mock tree, making its folders. */
static void put(const char *name, const char *text)
{
    char path[PATH_MAX];
    cr_assert_lt(snprintf(path, sizeof path, "%s%s", root, name), PATH_MAX);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        cr_assert(mkdir(path, S_IRWXU) == 0 || errno == EEXIST);
        *slash = '/';
    }
    FILE *file = fopen(path, "we");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void put_tables(const char *groups, const char *mounts)
{
    put("/proc/self/cgroup", groups);
    put("/proc/self/mountinfo", mounts);
}

Test(cgroup, v2_quota_is_rounded_up)
{
    static const struct {
        const char *text;
        unsigned cpus;
    } cases[] = {
        {"1000 1000000\n", 1},
        {"50000 100000\n", 1},
        {"100000 100000\n", 1},
        {"100001 100000\n", 2},
        {"150000 100000\n", 2},
        {"400000 100000\n", 4},
        {"150000 50000", 3},
        {"max 100000\n", CGROUP_UNLIMITED},
        {"18446744073709551615 2\n", CGROUP_UNLIMITED},
    };
    put_tables("0::/app\n", OTHER_MOUNT V2_MOUNT("/", "/cg"));
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        put("/cg/app/cpu.max", cases[i].text);
        cr_expect_eq(cgroup_cpu_limit(root), cases[i].cpus, "for %s", cases[i].text);
    }
}

Test(cgroup, v1_quota_is_rounded_up)
{
    put_tables("4:cpu,cpuacct:/app\n", OTHER_MOUNT V1_MOUNT("/", "/cg", "cpu,cpuacct"));
    put("/cg/app/cpu.cfs_period_us", "100000\n");
    put("/cg/app/cpu.cfs_quota_us", "50000\n");
    EXPECT_LIMIT(1);
    put("/cg/app/cpu.cfs_quota_us", "150000\n");
    EXPECT_LIMIT(2);
    put("/cg/app/cpu.cfs_quota_us", "400000\n");
    EXPECT_LIMIT(4);
    put("/cg/app/cpu.cfs_quota_us", "-1\n");
    EXPECT_LIMIT(CGROUP_UNLIMITED);
}

Test(cgroup, the_tightest_ancestor_counts)
{
    put_tables("0::/a/b/c\n", V2_MOUNT("/", "/cg"));
    put("/cg/a/b/c/cpu.max", "max 100000\n");
    put("/cg/a/b/c/child/cpu.max", "100000 100000\n");
    put("/cg/a/sibling/cpu.max", "100000 100000\n");
    put("/cpu.max", "100000 100000\n");
    put("/cg/a/cpu.max", "400000 100000\n");
    EXPECT_LIMIT(4);
    put("/cg/a/b/c/cpu.max", "300000 100000\n");
    EXPECT_LIMIT(3);
    put("/cg/cpu.max", "200000 100000\n");
    EXPECT_LIMIT(2);
}

Test(cgroup, a_hybrid_system_follows_the_cpu_controller)
{
    const char *mounts = V2_MOUNT("/", "/unified") V1_MOUNT("/", "/cpuset", "cpuset")
        V1_MOUNT("/", "/cpu", "cpuacct,cpu");
    put("/unified/two/cpu.max", "500000 100000\n");
    put("/cpu/one/cpu.cfs_quota_us", "300000\n");
    put("/cpu/one/cpu.cfs_period_us", "100000\n");

    put_tables("5:cpuset:/other\n4:cpuacct,cpu:/one\n0::/two\n", mounts);
    EXPECT_LIMIT(3);
    put_tables("0::/two\n4:cpuacct,cpu:/one\n", mounts);
    EXPECT_LIMIT(3);
    put_tables("5:cpuset:/one\n4:cpuacct:/one\n1:name=cpu:/one\n0::/two\n", mounts);
    EXPECT_LIMIT(5);
}

Test(cgroup, a_container_sees_its_group_at_the_mount_point)
{
    put("/cg/cpu.max", "200000 100000\n");
    put_tables("0::/\n", V2_MOUNT("/", "/cg"));
    EXPECT_LIMIT(2);
    put_tables("0::/pods/one\n", V2_MOUNT("/pods/one", "/cg"));
    EXPECT_LIMIT(2);
    put("/cg/inner/cpu.max", "100000 100000\n");
    put_tables("0::/pods/one/inner\n", V2_MOUNT("/pods/one", "/cg"));
    EXPECT_LIMIT(1);
}

Test(cgroup, a_wider_mount_shows_more_ancestors)
{
    put_tables("0::/pods/one\n", V2_MOUNT("/pods/one", "/own") V2_MOUNT("/", "/host"));
    put("/own/cpu.max", "800000 100000\n");
    put("/host/pods/cpu.max", "300000 100000\n");
    EXPECT_LIMIT(3);
}

Test(cgroup, a_mount_of_another_group_is_ignored)
{
    put("/cg/cpu.max", "100000 100000\n");
    put("/cg2/cpu.max", "100000 100000\n");
    put_tables("0::/pod2\n", V2_MOUNT("/pod", "/cg"));
    EXPECT_LIMIT(CGROUP_UNLIMITED);
    put_tables("0::/../cg2\n", V2_MOUNT("/", "/cg"));
    EXPECT_LIMIT(CGROUP_UNLIMITED);
}

Test(cgroup, names_may_hold_spaces_backslashes_and_colons)
{
    put_tables("0::/a\\x2db - c/d:e\n", V2_MOUNT("/a\\134x2db\\040-\\040c", "/my\\040cg"));
    put("/my cg/d:e/cpu.max", "300000 100000\n");
    EXPECT_LIMIT(3);
}

Test(cgroup, a_malformed_quota_leaves_the_others_in_force)
{
    static const char *const malformed[] = {
        "",
        "\n",
        "100000\n",
        "100000 0\n",
        "0 100000\n",
        "-5 100000\n",
        "100000 -5\n",
        "1.5 100000\n",
        "100000 100000 7\n",
        "100000 100000x\n",
        "lots\n",
        "100000 99999999999999999999999\n",
        "1 1                                                                       cut\n",
    };
    put_tables("0::/app\n", V2_MOUNT("/", "/cg"));
    put("/cg/cpu.max", "700000 100000\n");
    for (size_t i = 0; i < sizeof malformed / sizeof malformed[0]; i++) {
        put("/cg/app/cpu.max", malformed[i]);
        cr_expect_eq(cgroup_cpu_limit(root), 7, "for '%s'", malformed[i]);
    }
}

Test(cgroup, malformed_table_lines_are_skipped)
{
    put_tables("\nnonsense\n3:cpu\n3:cpu:relative\n0::/app",
               "\n - \n1 2 - cgroup2 cgroup2 rw\n1 2 3 / /x - cgroup2\n" V2_MOUNT("/", "/end\\04"));
    put("/end\\04/app/cpu.max", "200000 100000\n");
    EXPECT_LIMIT(2);
}

Test(cgroup, missing_files_set_no_limit)
{
    EXPECT_LIMIT(CGROUP_UNLIMITED);
    put("/proc/self/cgroup", "1:cpu:/\n");
    EXPECT_LIMIT(CGROUP_UNLIMITED);
    put("/proc/self/mountinfo", V1_MOUNT("/", "/cg", "cpu"));
    put("/cg/cpu.cfs_quota_us", "100000\n");
    EXPECT_LIMIT(CGROUP_UNLIMITED);
}

Test(cgroup, a_path_that_is_too_long_sets_no_limit)
{
    char line[2 * PATH_MAX] = "0::";
    memset(line + strlen(line), '/', PATH_MAX);
    put_tables(line, V2_MOUNT("/", "/cg"));
    put("/cg/cpu.max", "100000 100000\n");
    EXPECT_LIMIT(CGROUP_UNLIMITED);
}

static cpu_set_t own_mask(void)
{
    cpu_set_t mask;
    cr_assert_eq(sched_getaffinity(0, sizeof mask, &mask), 0);
    return mask;
}

Test(cpu_count, is_the_least_of_mask_and_quota)
{
    cpu_set_t mask = own_mask();
    put_tables("0::/\n", V2_MOUNT("/", "/cg"));
    put("/cg/cpu.max", "100000000 1000\n");
    cr_expect_eq(cpu_count_under(root), (unsigned)CPU_COUNT(&mask));
    put("/cg/cpu.max", "50000 100000\n");
    cr_expect_eq(cpu_count_under(root), 1);
}

Test(cpu_count, follows_the_mask_as_it_shrinks)
{
    cpu_set_t mask = own_mask();
    for (size_t cpu = 0; CPU_COUNT(&mask) > 1; cpu++) {
        CPU_CLR(cpu, &mask);
        cr_assert_eq(sched_setaffinity(0, sizeof mask, &mask), 0);
        cr_expect_eq(cpu_count_under(root), (unsigned)CPU_COUNT(&mask));
    }
    cr_expect_eq(cpu_count(), 1);
}
