/* suffixes: print where each suffix of a text starts, in the byte order of the suffixes.
 *
 * This is prefix doubling. Once the suffixes are ranked by their first `depth` bytes, a suffix's
 * rank and that of the one `depth` further on together order it by twice as many. Each round is a
 * loop, a sort and a scan, over the suffixes that still tie with another.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <skua.h>

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    EXIT_TROUBLE = 2
};

struct suffix {
    uint64_t key; /* its rank so far, above what breaks the tie */
    uint32_t start;
};

static unsigned char *text;
static size_t length;

/* For each start, how many suffixes are known to come earlier, the empty one among them. */
static uint32_t *ranks;

/* Sorting */

SKUA_FOR(tie_all, i, (struct suffix *, tied))
{
    tied[i] = (struct suffix){UINT64_C(1) << 32 | text[i], (uint32_t)i};
}

SKUA_FOR(look_further, i, (struct suffix *, tied)(size_t, depth))
{
    size_t start = tied[i].start;
    tied[i].key = (uint64_t)ranks[start] << 32 | ranks[start + depth];
}

/* What a stretch of the sorted suffixes tells those that follow it. */
struct stretch {
    uint32_t rank_began; /* the last index at which the rank changed, or 0 */
    uint32_t key_began;  /* the same for the whole key */
    uint32_t ties;
};

static struct stretch join(struct stretch earlier, struct stretch later)
{
    return (struct stretch){later.rank_began ? later.rank_began : earlier.rank_began,
                            later.key_began ? later.key_began : earlier.key_began,
                            earlier.ties + later.ties};
}

/* A suffix's rank rises by the number of its old ties that it now follows. The count of the ties
 * that are left gives each its place in `next`, so the scan is a filter too. */
SKUA_SCAN(struct stretch, rank, join, i, before,
          (const struct suffix *, tied)(size_t, count)(struct suffix *, next))
{
    uint64_t key = tied[i].key;
    uint64_t change = i > 0 ? key ^ tied[i - 1].key : UINT64_MAX;
    struct stretch own = {.rank_began = change >> 32 ? (uint32_t)i : 0,
                          .key_began = change ? (uint32_t)i : 0,
                          .ties = !change || (i + 1 < count && tied[i + 1].key == key)};
    if (before) {
        struct stretch so_far = join(*before, own);
        ranks[tied[i].start] = (uint32_t)(key >> 32) + so_far.key_began - so_far.rank_began;
        if (own.ties)
            next[before->ties] = tied[i];
    }
    return own;
}

static void rank_suffixes(struct suffix *tied, struct suffix *next)
{
    tie_all(NULL, 0, length, tied);
    for (size_t count = length, depth = 1; count > 0; depth *= 2) {
        if (skua_sort_by_key(NULL, tied, count, sizeof *tied, offsetof(struct suffix, key),
                             SKUA_KEY_U64) != SKUA_OK)
            errx(EXIT_TROUBLE, "cannot sort");
        count = rank(NULL, 0, count, (struct stretch){0}, tied, count, next).ties;
        look_further(NULL, 0, count, next, depth);

        struct suffix *spent = tied;
        tied = next;
        next = spent;
    }
}

SKUA_FOR(place, start, (struct suffix *, sorted))
{
    sorted[ranks[start] - 1].start = (uint32_t)start;
}

/* Input and output */

static void *resize(void *array, size_t count, size_t size)
{
    array = reallocarray(array, count, size);
    if (!array)
        errx(EXIT_TROUBLE, "the text does not fit in memory");
    return array;
}

static void read_text(FILE *file)
{
    for (size_t capacity = BUFSIZ; !feof(file); capacity *= 2) {
        text = resize(text, capacity, 1);
        length += fread(text + length, 1, capacity - length, file);
        if (ferror(file))
            err(EXIT_TROUBLE, "cannot read the text");
        if (length > UINT32_MAX)
            errx(EXIT_TROUBLE, "the text must be shorter than 4 GiB");
    }
}

int main(int argc, __attribute__((unused)) char **argv)
{
    if (argc != 1)
        errx(EXIT_TROUBLE, "usage: suffixes <TEXT");
    read_text(stdin);
    ranks = resize(NULL, length + 1, sizeof *ranks);
    ranks[length] = 0;
    struct suffix *suffixes = resize(NULL, 2 * length + 1, sizeof *suffixes);

    rank_suffixes(suffixes, suffixes + length);
    place(NULL, 0, length, suffixes);

    for (size_t i = 0; i < length; i++)
        printf("%u\n", suffixes[i].start);
    free(suffixes);
    free(ranks);
    free(text);
    if (ferror(stdout) || fclose(stdout) != 0)
        err(EXIT_TROUBLE, "cannot write the output");
    return EXIT_SUCCESS;
}
