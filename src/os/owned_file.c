#include "os/owned_file.h"

#include "os/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio_ext.h>
#include <sys/stat.h>
#include <unistd.h>

/* Each lock covers one byte, and belongs to the open file rather than to the process. */
enum lock {
    OWNERSHIP,
    CLAIM
};

static struct flock lock_of(enum lock lock, short type)
{
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = lock, .l_len = 1};
}

/* False if somebody else has it. */
static bool set_lock(int fd, enum lock lock, short type)
{
    struct flock range = lock_of(lock, type);
    return fcntl(fd, F_OFD_SETLK, &range) == 0 || (errno != EAGAIN && errno != EACCES);
}

static bool is_claimed(int fd)
{
    struct flock range = lock_of(CLAIM, F_WRLCK);
    return fcntl(fd, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

uint64_t owned_file_version(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0 || file.st_size == 0)
        return 0;
    return (uint64_t)file.st_mtim.tv_sec * SECOND + (uint64_t)file.st_mtim.tv_nsec +
           (uint64_t)file.st_size;
}

static bool is_free_to_claim(int fd, const char *path, uint64_t expected)
{
    uint64_t version = owned_file_version(path);
    return !is_claimed(fd) && (version == 0 || version == expected);
}

/* The descriptor stays open, also across exec. It can only read. */
static void claim(const char *path)
{
    int fd = open(path, O_RDONLY); /* NOLINT(android-cloexec-open) */
    if (fd >= 0)
        set_lock(fd, CLAIM, F_RDLCK);
}

static bool take_over(int fd, const char *path, const uint64_t *version)
{
    struct stat file;
    if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode))
        return true;
    if (!set_lock(fd, OWNERSHIP, F_WRLCK) || (version && !is_free_to_claim(fd, path, *version))) {
        errno = EBUSY;
        return false;
    }
    if (version)
        claim(path);
    return ftruncate(fd, 0) == 0;
}

static FILE *open_owned(const char *path, const uint64_t *version)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    FILE *file = fd >= 0 && take_over(fd, path, version) ? fdopen(fd, "w") : NULL;
    if (!file && fd >= 0) {
        int error = errno;
        close(fd);
        errno = error;
    }
    return file;
}

FILE *owned_file_replace(const char *path)
{
    return open_owned(path, NULL);
}

FILE *owned_file_claim(const char *path, uint64_t version)
{
    return open_owned(path, &version);
}

int owned_file_close(FILE *file)
{
    /* A child that has only just been forked would keep the lock alive. */
    set_lock(fileno(file), OWNERSHIP, F_UNLCK);
    return fclose(file);
}

void owned_file_abandon(FILE *file)
{
    __fpurge(file);
    close(fileno_unlocked(file));
}
