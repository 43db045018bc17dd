#include "support/threads.h"

#include "support/check.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* False also if the thread has gone since it was listed. */
static bool name_begins_with(const char *thread_id, const char *prefix)
{
    char path[PATH_MAX];
    CHECK(snprintf(path, sizeof path, "/proc/self/task/%s/comm", thread_id) > 0);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    char name[32] = "";
    ssize_t length = read(file, name, sizeof name - 1);
    close(file);
    return length > 0 && strncmp(name, prefix, strlen(prefix)) == 0;
}

size_t thread_count_named(const char *prefix)
{
    struct dirent **entries = NULL;
    int listed = scandir("/proc/self/task", &entries, NULL, NULL);
    CHECK(listed > 0);
    size_t count = 0;
    for (int i = 0; i < listed; i++) {
        if (entries[i]->d_name[0] != '.' && name_begins_with(entries[i]->d_name, prefix))
            count++;
        free(entries[i]);
    }
    free(entries);
    return count;
}

size_t thread_count(void)
{
    return thread_count_named("");
}
