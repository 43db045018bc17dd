/* treesum: print the SHA-256 of every regular file under a directory, for `sha256sum -c`.
 *
 * Reading waits and hashing computes, so each has a pool of its own: many threads to keep a slow
 * disk busy, and one for each CPU. A file is a job in the first with a follow-up in the second.
 * As in `find -type f`, symbolic links and special files are passed over.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <skua.h>

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    EXIT_TROUBLE = 2,
    READERS = 8,
    WINDOW = 64, /* files that have been started and not yet printed */
    CHUNK_BYTES = 256 << 10
};

struct chunk {
    EVP_MD_CTX *hash;
    size_t size;
    unsigned char bytes[CHUNK_BYTES];
};

struct file {
    char *path;
    skua_future *hashed;
    struct chunk chunks[2]; /* one is read while the other is hashed */
    struct chunk *last;
    unsigned char digest[SHA256_DIGEST_LENGTH];
};

static skua_pool *readers;
static skua_pool *hashers;

static struct file window[WINDOW];
static size_t started;
static size_t printed;
static struct stat output;
static struct stat errors;
static int exit_status = EXIT_SUCCESS;

static void require(skua_status status)
{
    if (status != SKUA_OK)
        errx(EXIT_TROUBLE, "%s", skua_strerror(status));
}

/* The jobs. Each returns 0 or an errno value. */

static int hash_chunk(void *arg)
{
    struct chunk *chunk = arg;
    return EVP_DigestUpdate(chunk->hash, chunk->bytes, chunk->size) ? 0 : ENOMEM;
}

static int finish_hash(void *arg)
{
    struct file *file = arg;
    int error = hash_chunk(file->last);
    return error == 0 && EVP_DigestFinal_ex(file->last->hash, file->digest, NULL) ? 0 : ENOMEM;
}

/* Wait for a job, if there is one, and return its code. */
static int await(skua_future *future)
{
    int error = 0;
    if (future)
        skua_future_get(future, SKUA_FOREVER, &error);
    skua_future_release(future);
    return error;
}

/* Only the end of the file leaves a chunk short. */
static int read_chunk(int fd, struct chunk *chunk)
{
    for (chunk->size = 0; chunk->size < CHUNK_BYTES;) {
        ssize_t got = read(fd, chunk->bytes + chunk->size, CHUNK_BYTES - chunk->size);
        if (got <= 0)
            return got < 0 ? errno : 0;
        chunk->size += (size_t)got;
    }
    return 0;
}

/* Feed the hashers all but the last chunk, which is all that most files have. */
static int read_chunks(int fd, struct file *file)
{
    skua_future *previous = NULL;
    for (size_t turn = 0;; turn = 1 - turn) {
        struct chunk *chunk = file->last = &file->chunks[turn];
        int read_error = read_chunk(fd, chunk);
        int hash_error = await(previous);
        if (read_error || hash_error || chunk->size < CHUNK_BYTES)
            return read_error ? read_error : hash_error;
        require(skua_submit(hashers, hash_chunk, chunk, &previous));
    }
}

static int read_file(void *arg)
{
    struct file *file = arg;
    /* Since the walk saw it, the file may have been replaced by a link or a FIFO. */
    int fd = open(file->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return errno;
    int error = read_chunks(fd, file);
    close(fd);
    return error;
}

/* Output */

static const char escaped[] = "\\\n\r";

static void print_escaped(const char *path, FILE *out)
{
    for (;; path++) {
        size_t plain = strcspn(path, escaped);
        (void)fwrite(path, 1, plain, out);
        path += plain;
        if (!*path)
            return;
        (void)fputs(*path == '\n' ? "\\n" : *path == '\r' ? "\\r" : "\\\\", out);
    }
}

static void complain(const char *path, int error)
{
    (void)fputs("treesum: ", stderr);
    print_escaped(path, stderr);
    (void)fputs(": ", stderr);
    errno = error;
    perror(NULL);
    exit_status = EXIT_FAILURE;
}

static void print_line(const struct file *file)
{
    char hex[2 * sizeof file->digest + 1] = "";
    for (size_t i = 0; i < 2 * sizeof file->digest; i++)
        hex[i] = "0123456789abcdef"[file->digest[i / 2] >> (i % 2 ? 0 : 4) & 15];
    /* A leading backslash tells sha256sum that the name has escapes. */
    printf("%s%s  ", strpbrk(file->path, escaped) ? "\\" : "", hex);
    print_escaped(file->path, stdout);
    if (putchar('\n') == EOF || ferror(stdout))
        err(EXIT_TROUBLE, "cannot write the output");
}

static void print_oldest(void)
{
    struct file *file = &window[printed++ % WINDOW];
    int error = await(file->hashed); /* a failure to read comes through the follow-up */
    if (error)
        complain(file->path, error);
    else
        print_line(file);
    EVP_MD_CTX_free(file->chunks[0].hash);
    free(file->path);
}

/* The walk */

static void start_file(const char *path)
{
    if (started - printed == WINDOW)
        print_oldest();
    struct file *file = &window[started++ % WINDOW];
    EVP_MD_CTX *hash = file->chunks[0].hash = file->chunks[1].hash = EVP_MD_CTX_new();
    file->path = strdup(path);
    if (!file->path || !hash || !EVP_DigestInit_ex(hash, EVP_sha256(), NULL))
        errx(EXIT_TROUBLE, "cannot start a SHA-256 hash");

    skua_future *was_read;
    require(skua_submit(readers, read_file, file, &was_read));
    require(skua_future_then(was_read, hashers, &(skua_job){.fn = finish_hash, .arg = file},
                             &file->hashed));
    skua_future_release(was_read);
}

static int is_child(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* After `treesum . >SUMS 2>LOG`, a sum of either would be out of date at the next write. */
static bool is_output(const struct stat *status)
{
    return is_same_file(status, &output) || is_same_file(status, &errors);
}

static void walk(const char *directory)
{
    struct dirent **entries;
    int count = scandir(directory, &entries, is_child, alphasort);
    if (count < 0) {
        complain(directory, errno);
        return;
    }
    const char *slash = directory[strlen(directory) - 1] == '/' ? "" : "/";
    for (int i = 0; i < count; i++) {
        char *path;
        struct stat status;
        if (asprintf(&path, "%s%s%s", directory, slash, entries[i]->d_name) < 0)
            errx(EXIT_TROUBLE, "out of memory");
        if (lstat(path, &status) != 0)
            complain(path, errno);
        else if (S_ISDIR(status.st_mode))
            walk(path);
        else if (S_ISREG(status.st_mode) && !is_output(&status))
            start_file(path);
        free(path);
        free(entries[i]);
    }
    free(entries);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(EXIT_TROUBLE, "usage: treesum DIRECTORY");
    if (fstat(STDOUT_FILENO, &output) != 0)
        err(EXIT_TROUBLE, "cannot write the output");
    if (fstat(STDERR_FILENO, &errors) != 0)
        errors = output;

    skua_config io = skua_config_io(READERS);
    skua_config cpu = skua_config_cpu();
    io.spin_ns = cpu.spin_ns = 0; /* the pools share the CPUs, so an idle thread should give way */
    if (skua_config_error(&cpu))
        errx(EXIT_TROUBLE, "%s", skua_config_error(&cpu));
    require(skua_pool_create(&readers, &io));
    require(skua_pool_create(&hashers, &cpu));

    walk(argv[1]);
    while (printed < started)
        print_oldest();

    skua_pool_destroy(readers);
    skua_pool_destroy(hashers);
    if (fclose(stdout) != 0)
        err(EXIT_TROUBLE, "cannot write the output");
    return exit_status;
}
