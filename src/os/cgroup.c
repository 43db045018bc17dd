/* cgroup.c: the CPU quota that control groups put on this process.
 *
 * /proc/self/cgroup names the process's group, /proc/self/mountinfo says where that group can be
 * seen, and each folder from there up to the mount point may hold a quota. The formats are those of
 * cgroups(7) and proc(5). Nothing is cached, since groups and quotas change while a process runs.
 */
#include "os/cgroup.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Room for two 64-bit numbers and their separators. */
enum {
    QUOTA_TEXT_SIZE = 64
};

/* The process's place in the hierarchy that has the cpu controller. */
struct group {
    bool is_v1;
    char path[PATH_MAX];
};

/* The fields of a mountinfo line that matter here. They point into the line. */
struct mount {
    const char *subtree; /* the part of the hierarchy that is mounted */
    const char *point;
    const char *type;
    const char *options;
};

/* False if the result would be too long to be a path. */
static bool concatenate(char path[static PATH_MAX], const char *a, const char *b, const char *c)
{
    int length = snprintf(path, PATH_MAX, "%s%s%s", a, b, c);
    return length >= 0 && length < PATH_MAX;
}

static FILE *open_table(const char *root, const char *name)
{
    char path[PATH_MAX];
    return concatenate(path, root, "/proc/self/", name) ? fopen(path, "re") : NULL;
}

/* Whether a comma-separated list holds "cpu" itself, rather than "cpuset" or "cpuacct". */
static bool lists_cpu(const char *list)
{
    for (;;) {
        size_t length = strcspn(list, ",");
        if (length == strlen("cpu") && strncmp(list, "cpu", length) == 0)
            return true;
        if (list[length] == '\0')
            return false;
        list += length + 1;
    }
}

/* A controller belongs to one hierarchy only, so on a hybrid system a v1 line that lists cpu
 * settles the matter. Lines are "id:controllers:path", and v2 has the id 0. */
static bool find_group(const char *root, struct group *group)
{
    FILE *table = open_table(root, "cgroup");
    if (!table)
        return false;

    bool found = false;
    char *line = NULL;
    size_t capacity = 0;
    group->is_v1 = false;
    while (!group->is_v1 && getline(&line, &capacity, table) > 0) {
        char *rest = line;
        const char *id = strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        const char *path = strsep(&rest, "\n");
        if (!path || path[0] != '/')
            continue;
        group->is_v1 = lists_cpu(controllers);
        if (group->is_v1 || strcmp(id, "0") == 0)
            found = concatenate(group->path, path, "", "");
    }
    free(line);
    (void)fclose(table);
    return found;
}

/* The kernel writes a space, tab, newline or backslash as a backslash and three octal digits. */
static const char *unescape(char *field)
{
    char *out = field;
    for (const char *in = field; *in != '\0'; in++) {
        if (in[0] == '\\' && strspn(in + 1, "01234567") >= 3) {
            *out++ = (char)((in[1] - '0') * 64 + (in[2] - '0') * 8 + (in[3] - '0'));
            in += 3;
        } else {
            *out++ = *in;
        }
    }
    *out = '\0';
    return field;
}

/* Lines are "id parent device subtree point flags [tags...] - type source options". */
static bool parse_mount(char *line, struct mount *mount)
{
    char *tail = strstr(line, " - ");
    if (!tail)
        return false;
    *tail = '\0';
    tail += strlen(" - ");

    for (int skipped = 0; skipped < 3; skipped++)
        strsep(&line, " ");
    char *subtree = strsep(&line, " ");
    char *point = strsep(&line, " ");
    mount->type = strsep(&tail, " ");
    strsep(&tail, " ");
    mount->options = strsep(&tail, " \n");
    if (!point || !mount->options)
        return false;
    mount->subtree = unescape(subtree);
    mount->point = unescape(point);
    return true;
}

static bool mounts_hierarchy(const struct mount *mount, const struct group *group)
{
    if (group->is_v1)
        return strcmp(mount->type, "cgroup") == 0 && lists_cpu(mount->options);
    return strcmp(mount->type, "cgroup2") == 0;
}

/* The rest of `path` if it is `folder` or lies in it: "" or "/a/b". Otherwise NULL. */
static const char *path_within(const char *path, const char *folder)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    if (strncmp(path, folder, length) != 0)
        return NULL;
    const char *rest = path + length;
    if (strcmp(rest, "/") == 0)
        return "";
    return rest[0] == '\0' || rest[0] == '/' ? rest : NULL;
}

/* Where the group lies below the mount point, or NULL if this mount does not show it. */
static const char *path_below_mount(const struct mount *mount, const struct group *group)
{
    if (!mounts_hierarchy(mount, group))
        return NULL;
    const char *below = path_within(group->path, mount->subtree);
    /* The path of a group outside the process's cgroup namespace begins with "/..". */
    return below && !path_within(below, "/..") ? below : NULL;
}

/* Read a file that holds exactly `count` positive numbers. "max" and "-1", the two spellings of no
 * limit, fail like any other text. */
static bool read_numbers(const char *folder, const char *name, unsigned long long *numbers,
                         size_t count)
{
    char path[PATH_MAX];
    int file = concatenate(path, folder, "/", name) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    char text[QUOTA_TEXT_SIZE];
    ssize_t length = read(file, text, sizeof text);
    close(file);
    if (length <= 0 || length == sizeof text)
        return false;
    text[length] = '\0';

    char *next = text;
    for (size_t i = 0; i < count; i++) {
        if (!isdigit((unsigned char)*next))
            return false;
        errno = 0;
        numbers[i] = strtoull(next, &next, 10);
        if (errno != 0 || numbers[i] == 0)
            return false;
        next += strspn(next, " \n");
    }
    return next == text + length;
}

static unsigned limit_of_folder(const char *folder, bool is_v1)
{
    enum {
        QUOTA,
        PERIOD
    };
    unsigned long long us[2];
    bool limited = is_v1 ? read_numbers(folder, "cpu.cfs_quota_us", &us[QUOTA], 1) &&
                               read_numbers(folder, "cpu.cfs_period_us", &us[PERIOD], 1)
                         : read_numbers(folder, "cpu.max", us, 2);
    if (!limited)
        return CGROUP_UNLIMITED;
    unsigned long long cpus = (us[QUOTA] - 1) / us[PERIOD] + 1;
    return cpus < CGROUP_UNLIMITED ? (unsigned)cpus : CGROUP_UNLIMITED;
}

/* Lower `limit` to the quota of each folder from the group's own up to the mount point. */
static void apply_quotas(const char *root, const struct mount *mount, const struct group *group,
                         unsigned *limit)
{
    const char *below = path_below_mount(mount, group);
    char folder[PATH_MAX];
    if (!below || !concatenate(folder, root, mount->point, below))
        return;

    const char *top = folder + strlen(folder) - strlen(below);
    for (;;) {
        unsigned quota = limit_of_folder(folder, group->is_v1);
        if (quota < *limit)
            *limit = quota;
        char *last_name = strrchr(top, '/');
        if (!last_name)
            return;
        *last_name = '\0';
    }
}

unsigned cgroup_cpu_limit(const char *root)
{
    struct group group;
    FILE *table = find_group(root, &group) ? open_table(root, "mountinfo") : NULL;
    if (!table)
        return CGROUP_UNLIMITED;

    unsigned limit = CGROUP_UNLIMITED;
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, table) > 0) {
        struct mount mount;
        if (!parse_mount(line, &mount))
            continue;
        apply_quotas(root, &mount, &group, &limit);
        /* A mount of the whole hierarchy has shown every ancestor, and a container host's table
         * may go on for thousands of lines. */
        if (strcmp(mount.subtree, "/") == 0 && path_below_mount(&mount, &group))
            break;
    }
    free(line);
    (void)fclose(table);
    return limit;
}
