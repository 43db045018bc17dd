#include "openmp/launcher/linkage.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <link.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

extern const ElfW(Ehdr) __ehdr_start; /* this program's own, from the linker */

static bool is_privileged(const char *program)
{
    struct stat file;
    if (stat(program, &file) != 0)
        return false;
    return ((file.st_mode & S_ISUID) && file.st_uid != getuid()) ||
           ((file.st_mode & S_ISGID) && file.st_gid != getgid()) ||
           (getuid() != 0 && getxattr(program, "security.capability", NULL, 0) > 0);
}

/* Fill `loader` with the path of the program's own, if it has one that could load the library. */
static enum linkage find_loader(int file, char loader[PATH_MAX])
{
    ElfW(Ehdr) header;
    if (pread(file, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return LINKAGE_ORDINARY;
    if (header.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
        header.e_machine != __ehdr_start.e_machine)
        return LINKAGE_FOREIGN;
    for (size_t i = 0; i < header.e_phnum; i++) {
        ElfW(Phdr) segment;
        off_t place = (off_t)(header.e_phoff + i * sizeof segment);
        if (pread(file, &segment, sizeof segment, place) != sizeof segment)
            return LINKAGE_ORDINARY;
        if (segment.p_type == PT_INTERP) {
            if (pread(file, loader, PATH_MAX - 1, (off_t)segment.p_offset) < 0)
                loader[0] = '\0';
            return LINKAGE_ORDINARY;
        }
    }
    return LINKAGE_STATIC;
}

/* Each line is "NAME => PATH (ADDRESS)", or "PATH (ADDRESS)". */
static enum linkage read_list(FILE *list, const char *library)
{
    enum linkage found = LINKAGE_ORDINARY;
    char line[2 * PATH_MAX];
    while (fgets(line, sizeof line, list)) {
        bool is_ours = strstr(line, library) != NULL;
        line[strcspn(line, " ")] = '\0';
        const char *slash = strrchr(line, '/');
        const char *name = slash ? slash + 1 : line + strspn(line, "\t");
        if (fnmatch("libomp[.-]*", name, 0) == 0 || fnmatch("libiomp5[.-]*", name, 0) == 0)
            found = LINKAGE_LLVM;
        else if (fnmatch("libgomp[.-]*", name, 0) == 0 && !is_ours && found != LINKAGE_LLVM)
            found = LINKAGE_OTHER_GOMP;
    }
    return found;
}

/* Only the loader knows all its rules, and the needs of the program's libraries. */
static enum linkage ask_loader(char *loader, char *program, const char *library)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return LINKAGE_ORDINARY;
    pid_t child;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    char *arguments[] = {loader, "--list", program, NULL};
    bool has_started = posix_spawn(&child, loader, &actions, NULL, arguments, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    FILE *list = fdopen(ends[0], "r");
    enum linkage found = list ? read_list(list, library) : LINKAGE_ORDINARY;
    (void)(list ? fclose(list) : close(ends[0]));
    if (has_started)
        waitpid(child, NULL, 0);
    return found;
}

enum linkage linkage_of(const char *program, const char *library)
{
    char path[PATH_MAX]; /* with no links, since $ORIGIN is where the file really is */
    if (!realpath(program, path))
        return LINKAGE_ORDINARY;
    if (is_privileged(path))
        return LINKAGE_PRIVILEGED;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return LINKAGE_ORDINARY;
    char loader[PATH_MAX] = "";
    enum linkage found = find_loader(file, loader);
    close(file);
    return loader[0] ? ask_loader(loader, path, library) : found;
}
