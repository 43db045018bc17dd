/* pgz: compress a file, or standard input, to standard output in the gzip format.
 *
 * Blocks are compressed in parallel by a stream, whose window is all the memory there is.
 * Each block is primed with the end of the one before, so the cuts cost almost nothing, and they
 * are at fixed offsets, so the output is the same whatever the number of threads.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <skua.h>

#include <endian.h>
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

enum {
    EXIT_TROUBLE = 2,
    BLOCK_BYTES = 128 << 10,
    HISTORY_BYTES = 1 << MAX_WBITS, /* as far back as a match can reach */
    BLOCKS_PER_THREAD = 8,
    MEMORY_LEVEL = 8 /* zlib's default */
};

struct block {
    unsigned history_size;
    unsigned size; /* less than BLOCK_BYTES in the last block, and only there */
    unsigned packed_size;
    uLong crc;
    unsigned char history[HISTORY_BYTES];
    unsigned char bytes[BLOCK_BYTES];
    unsigned char packed[BLOCK_BYTES + BLOCK_BYTES / 8]; /* random bytes grow by far less */
};

struct archive {
    int level;
    uLong crc;
    off_t size;
    off_t expected_size; /* 0 if unknown */
    bool on_terminal;
    time_t shown_at; /* 0 while no progress is on show */
};

/* The map, on any thread. Each has a compressor of its own as scratch, which starts out zeroed. */

static int compress_block(void *item, void *scratch, void *arg)
{
    struct block *block = item;
    z_stream *z = scratch;
    const struct archive *archive = arg;

    int status = z->state ? deflateReset(z)
                          : deflateInit2(z, archive->level, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL,
                                         Z_DEFAULT_STRATEGY);
    if (status != Z_OK || deflateSetDictionary(z, block->history, block->history_size) != Z_OK)
        return ENOMEM;

    z->next_in = block->bytes;
    z->avail_in = block->size;
    z->next_out = block->packed;
    z->avail_out = sizeof block->packed;
    /* A sync flush ends on a whole byte, so that the next block can follow. */
    if (deflate(z, block->size < BLOCK_BYTES ? Z_FINISH : Z_SYNC_FLUSH) < 0 || z->avail_out == 0)
        return ENOBUFS;

    block->packed_size = (unsigned)(z->next_out - block->packed);
    block->crc = crc32(0, block->bytes, block->size);
    return 0;
}

static void end_compressor(void *scratch, void *arg)
{
    (void)arg;
    deflateEnd(scratch);
}

/* Delivery, on the main thread and in order */

static void show_progress(struct archive *archive)
{
    if (!archive->on_terminal || archive->shown_at == time(NULL))
        return;
    archive->shown_at = time(NULL);
    (void)fprintf(stderr, "\r%.1f MB", (double)archive->size / 1e6);
    if (archive->expected_size > 0)
        (void)fprintf(stderr, " of %.1f MB", (double)archive->expected_size / 1e6);
}

static void clear_progress(const struct archive *archive)
{
    if (archive->shown_at != 0)
        (void)fputs("\r\033[K", stderr);
}

static int write_bytes(const void *bytes, size_t size)
{
    return fwrite(bytes, 1, size, stdout) == size ? 0 : errno;
}

static int write_block(void *item, void *arg)
{
    const struct block *block = item;
    struct archive *archive = arg;
    /* Deflate, with no name and no date, from Unix. */
    static const unsigned char header[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 3};

    int error = block->history_size == 0 ? write_bytes(header, sizeof header) : 0;
    archive->crc = crc32_combine(archive->crc, block->crc, block->size);
    archive->size += block->size;
    show_progress(archive);
    return error ? error : write_bytes(block->packed, block->packed_size);
}

static void free_block(void *item, void *arg)
{
    (void)arg;
    free(item);
}

static int write_trailer(const struct archive *archive)
{
    uint32_t trailer[] = {htole32((uint32_t)archive->crc), htole32((uint32_t)archive->size)};
    return write_bytes(trailer, sizeof trailer) == 0 && fclose(stdout) == 0 ? 0 : errno;
}

/* Input */

/* Push blocks until the input or the stream ends. Returns 0 or the input's errno value. */
static int push_blocks(skua_stream *stream)
{
    static unsigned char history[HISTORY_BYTES];
    for (bool first = true, more = true; more; first = false) {
        struct block *block = malloc(sizeof *block);
        if (!block)
            return ENOMEM;
        block->history_size = first ? 0 : HISTORY_BYTES;
        memcpy(block->history, history, HISTORY_BYTES);
        block->size = (unsigned)fread(block->bytes, 1, BLOCK_BYTES, stdin);
        memcpy(history, block->bytes + BLOCK_BYTES - HISTORY_BYTES, HISTORY_BYTES);
        more = block->size == BLOCK_BYTES;

        int error = ferror(stdin) ? errno : 0;
        if (error || skua_stream_push(stream, block) != SKUA_OK) {
            free(block);
            return error;
        }
    }
    return 0;
}

/* After `pgz f >>f`, what is written would be read again, without end. A socket or a character
 * device keeps the two directions apart. */
static bool is_output(const struct stat *input)
{
    struct stat output;
    return !S_ISSOCK(input->st_mode) && !S_ISCHR(input->st_mode) &&
           fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == input->st_dev &&
           output.st_ino == input->st_ino;
}

static void compress_input(const char *name, int level)
{
    struct stat input;
    if (fstat(STDIN_FILENO, &input) != 0)
        err(EXIT_TROUBLE, "cannot read %s", name);
    if (is_output(&input))
        errx(EXIT_TROUBLE, "%s is also the output", name);

    struct archive archive = {
        .level = level,
        .expected_size = input.st_size,
        .on_terminal = isatty(STDERR_FILENO),
    };

    skua_stream_config config = SKUA_STREAM_CONFIG_INIT;
    config.map = compress_block;
    config.deliver = write_block;
    config.release = free_block;
    config.scratch_size = sizeof(z_stream);
    config.release_scratch = end_compressor;
    config.window = BLOCKS_PER_THREAD * skua_loop_participants(NULL, NULL);
    config.arg = &archive;

    skua_stream *stream;
    skua_status status = skua_stream_create(&stream, NULL, &config);
    if (status != SKUA_OK)
        errx(EXIT_TROUBLE, "%s", skua_strerror(status));

    int read_error = push_blocks(stream);
    int write_error;
    if (skua_stream_flush(stream, &write_error) == SKUA_OK && !read_error)
        write_error = write_trailer(&archive);
    skua_stream_destroy(stream);
    clear_progress(&archive);

    errno = read_error ? read_error : write_error;
    if (read_error)
        err(EXIT_TROUBLE, "cannot read %s", name);
    if (write_error)
        err(EXIT_TROUBLE, "cannot write the output");
}

/* Options */

static size_t number(const char *text, int option, long most)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (*end || value < 1 || value > most)
        errx(EXIT_TROUBLE, "-%c takes a number from 1 to %ld, not '%s'", option, most, text);
    return (size_t)value;
}

int main(int argc, char **argv)
{
    static const char usage[] = "usage: pgz [-1 to -9] [-p THREADS] [FILE] >FILE.gz";
    skua_config pool = SKUA_CONFIG_INIT;
    int level = Z_DEFAULT_COMPRESSION;
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread so far */
    for (int option; (option = getopt(argc, argv, "123456789p:")) != -1;) {
        if (option == '?')
            errx(EXIT_TROUBLE, "%s", usage);
        if (option == 'p')
            pool.core_threads = number(optarg, option, SKUA_MAX_THREADS);
        else
            level = option - '0';
    }
    if (argc - optind > 1 || isatty(STDOUT_FILENO))
        errx(EXIT_TROUBLE, "%s", usage);
    if (skua_default_pool_configure(&pool) != SKUA_OK)
        errx(EXIT_TROUBLE, "%s", skua_config_error(&pool) ? skua_config_error(&pool) : "no memory");

    bool named = optind < argc && strcmp(argv[optind], "-") != 0;
    if (named && !freopen(argv[optind], "re", stdin))
        err(EXIT_TROUBLE, "cannot open %s", argv[optind]);
    (void)signal(SIGPIPE, SIG_IGN); /* so that a closed pipe is reported like any other error */

    compress_input(named ? argv[optind] : "the input", level);
    return EXIT_SUCCESS;
}
