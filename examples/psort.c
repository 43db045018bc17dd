/* psort: print a file's lines in byte order, as `LC_ALL=C sort` does.
 *
 * A merge sort in which both the sorting and the merging split by fork/join. There is no set-up:
 * a spawn outside any pool goes to the default pool, which has a thread for each usable CPU.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <skua.h>

#include <endian.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXIT_TROUBLE = 2, /* as in sort(1) */
    IO_BYTES = 1 << 16,
    INSERTION_SORT_LINES = 8,
    SERIAL_MERGE_LINES = 2048,
    PREFETCH_LINES = 16
};

struct text {
    char *bytes;
    size_t size;
};

struct line {
    uint64_t key;      /* see set_keys(): most comparisons end here, without reading the text */
    const char *start; /* may hold NUL bytes */
    size_t length;     /* without the newline that follows */
};

struct run {
    struct line *lines;
    size_t count;
};

/* Sorting */

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* How many bytes every line begins with. Paths and log lines often have many in common. */
static size_t common_prefix(struct run run)
{
    size_t common = run.count > 0 ? run.lines[0].length : 0;
    for (size_t i = 1; i < run.count && common > 0; i++) {
        common = least(common, run.lines[i].length);
        size_t same = 0;
        while (same < common && run.lines[i].start[same] == run.lines[0].start[same])
            same++;
        common = same;
    }
    return common;
}

/* A key is the first eight bytes that can tell lines apart, as a number that sorts as they do. */
static void set_keys(struct run run)
{
    size_t skip = common_prefix(run);
    for (size_t i = 0; i < run.count; i++) {
        struct line *line = &run.lines[i];
        uint64_t bytes = 0;
        memcpy(&bytes, line->start + skip, least(line->length - skip, sizeof bytes));
        line->key = be64toh(bytes);
    }
}

static bool precedes(const struct line *a, const struct line *b)
{
    if (a->key != b->key)
        return a->key < b->key;
    int order = memcmp(a->start, b->start, least(a->length, b->length));
    return order != 0 ? order < 0 : a->length < b->length;
}

static struct run before(struct run run, size_t index)
{
    return (struct run){run.lines, index};
}

static struct run from(struct run run, size_t index)
{
    return (struct run){run.lines + index, run.count - index};
}

/* How many lines of a sorted run precede `line`. */
static size_t rank(struct run run, const struct line *line)
{
    size_t low = 0;
    size_t high = run.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (precedes(&run.lines[middle], line))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void merge_serially(struct run a, struct run b, struct line *out)
{
    while (a.count > 0 && b.count > 0) {
        /* Arithmetic in place of a branch, which would be mispredicted half of the time. */
        bool take_b = precedes(b.lines, a.lines);
        *out++ = *(take_b ? b.lines : a.lines);
        a = from(a, !take_b);
        b = from(b, take_b);
    }
    struct run rest = a.count > 0 ? a : b;
    memcpy(out, rest.lines, rest.count * sizeof *out);
}

/* Cut the longer run in half and the other at the same value. The two sides merge independently. */
SKUA_VOID_TASK(merge, (struct run, a)(struct run, b)(struct line *, out))
{
    if (a.count + b.count <= SERIAL_MERGE_LINES) {
        merge_serially(a, b, out);
        return;
    }
    struct run longer = a.count >= b.count ? a : b;
    struct run shorter = a.count >= b.count ? b : a;
    size_t half = longer.count / 2;
    size_t cut = rank(shorter, &longer.lines[half]);

    merge_task upper = merge_spawn(from(longer, half), from(shorter, cut), out + half + cut);
    merge(before(longer, half), before(shorter, cut), out);
    merge_sync(upper);
}

/* `out` may be the run itself. */
static void insertion_sort(struct run run, struct line *out)
{
    for (size_t i = 0; i < run.count; i++) {
        struct line line = run.lines[i];
        size_t place = i;
        for (; place > 0 && precedes(&line, &out[place - 1]); place--)
            out[place] = out[place - 1];
        out[place] = line;
    }
}

/* Sort `run`, leaving the result in `spare` or in the run itself. Each level of the recursion
 * merges in the opposite direction from the one below, so nothing is copied back. */
SKUA_VOID_TASK(sort, (struct run, run)(struct line *, spare)(bool, into_spare))
{
    struct line *out = into_spare ? spare : run.lines;
    if (run.count <= INSERTION_SORT_LINES) {
        insertion_sort(run, out);
        return;
    }
    size_t half = run.count / 2;

    sort_task upper = sort_spawn(from(run, half), spare + half, !into_spare);
    sort(before(run, half), spare, !into_spare);
    sort_sync(upper);

    struct run halves = {into_spare ? run.lines : spare, run.count};
    merge(before(halves, half), from(halves, half), out);
}

/* Input and output */

static void *resize(void *array, size_t count, size_t size)
{
    array = reallocarray(array, count, size);
    if (!array)
        errx(EXIT_TROUBLE, "the input does not fit in memory");
    return array;
}

/* The whole file, with a newline added if its last line has none. A pipe has no size to ask for. */
static struct text read_text(const char *path)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    if (!file)
        err(EXIT_TROUBLE, "cannot open %s", path);

    struct text text = {NULL, 0};
    for (size_t capacity = IO_BYTES;; capacity *= 2) {
        text.bytes = resize(text.bytes, capacity, 1);
        text.size += fread(text.bytes + text.size, 1, capacity - text.size, file);
        if (text.size < capacity)
            break;
    }
    if (ferror(file) || fclose(file) != 0)
        err(EXIT_TROUBLE, "cannot read %s", path);

    if (text.size > 0 && text.bytes[text.size - 1] != '\n')
        text.bytes[text.size++] = '\n';
    return text;
}

static struct run split_lines(struct text text)
{
    struct run run = {NULL, 0};
    size_t capacity = 0;
    for (size_t offset = 0; offset < text.size;) {
        if (run.count == capacity) {
            capacity = 2 * capacity + 1;
            run.lines = resize(run.lines, capacity, sizeof *run.lines);
        }
        const char *start = text.bytes + offset;
        const char *end = memchr(start, '\n', text.size - offset);
        size_t length = (size_t)(end - start);
        run.lines[run.count++] = (struct line){.start = start, .length = length};
        offset += length + 1;
    }
    return run;
}

static void print_lines(struct run run)
{
    static char buffer[IO_BYTES];
    (void)setvbuf(stdout, buffer, _IOFBF, sizeof buffer);

    for (size_t i = 0; i < run.count && !ferror_unlocked(stdout); i++) {
        /* In sorted order, the lines lie all over the text. */
        if (i + PREFETCH_LINES < run.count)
            __builtin_prefetch(run.lines[i + PREFETCH_LINES].start);
        (void)fwrite_unlocked(run.lines[i].start, 1, run.lines[i].length + 1, stdout);
    }
    if (ferror(stdout) || fclose(stdout) != 0)
        err(EXIT_TROUBLE, "cannot write the output");
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(EXIT_TROUBLE, "usage: psort FILE, or psort - for standard input");

    struct text text = read_text(argv[1]);
    struct run run = split_lines(text);
    struct line *spare = resize(NULL, run.count + 1, sizeof *spare);

    set_keys(run);
    sort(run, spare, false);

    print_lines(run);
    free(spare);
    free(run.lines);
    free(text.bytes);
    return EXIT_SUCCESS;
}
