/* typos: list the likely misspellings in a text file, each with the word that was probably meant.
 *
 * It needs no dictionary: a word is suspect if it occurs once and is close to one that occurs
 * often. This is the serial program that docs/tutorial.md makes parallel. The tests apply that
 * page's edits to this file, so change the two together.
 */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    SHORTEST = 6,
    LONGEST = 23,
    OFTEN = 4,
    LETTERS_PER_EDIT = 6
};

struct word {
    char text[LONGEST + 1];
};

struct list {
    struct word *words;
    size_t count, capacity;
};

static void *resize(void *array, size_t count, size_t size)
{
    array = realloc(array, (count + 1) * size); /* never 0 bytes, for which NULL is no error */
    if (!array) {
        (void)fputs("typos: out of memory\n", stderr);
        _Exit(2);
    }
    return array;
}

static void append(struct list *list, struct word word)
{
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 1024;
        list->words = resize(list->words, list->capacity, sizeof word);
    }
    list->words[list->count++] = word;
}

static void read_words(FILE *file, struct list *all)
{
    struct word word = {0};
    size_t length = 0;
    for (int letter = 0; letter != EOF;) {
        letter = getc(file);
        if (isalpha(letter)) {
            if (length < LONGEST)
                word.text[length] = (char)tolower(letter);
            length++;
            continue;
        }
        if (length >= SHORTEST && length <= LONGEST)
            append(all, word);
        word = (struct word){0};
        length = 0;
    }
}

static int alphabetically(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void sort_words(struct list *all)
{
    if (all->count > 1)
        qsort(all->words, all->count, sizeof *all->words, alphabetically);
}

static void classify(const struct list *sorted, struct list *rare, struct list *common)
{
    const struct word *words = sorted->words;
    for (size_t first = 0, next = 0; first < sorted->count; first = next) {
        while (next < sorted->count && strcmp(words[first].text, words[next].text) == 0)
            next++;
        if (next - first == 1)
            append(rare, words[first]);
        else if (next - first >= OFTEN)
            append(common, words[first]);
    }
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* How many letters must be added, removed or replaced to turn one word into the other. */
static size_t edit_distance(const char *a, const char *b)
{
    static size_t row[LONGEST + 1];
    size_t length = strlen(b);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (*a != b[j - 1]);
            diagonal = row[j];
            row[j] = least(replaced, least(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

/* The closest of the common words, or NULL if none is close. */
static const char *correct(const char *word, const struct list *common)
{
    const char *closest = NULL;
    size_t limit = strlen(word) / LETTERS_PER_EDIT + 1;
    for (size_t i = 0; i < common->count; i++) {
        size_t distance = edit_distance(word, common->words[i].text);
        if (distance < limit) {
            limit = distance;
            closest = common->words[i].text;
        }
    }
    return closest;
}

static void report_typos(const struct list *rare, const struct list *common)
{
    for (size_t i = 0; i < rare->count; i++) {
        const char *meant = correct(rare->words[i].text, common);
        if (meant)
            printf("%s -> %s\n", rare->words[i].text, meant);
    }
}

static double now_ms(void)
{
    struct timespec now;
    (void)timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        (void)fputs("usage: typos FILE\n", stderr);
        return 2;
    }
    struct list all = {0};
    struct list rare = {0};
    struct list common = {0};

    double start = now_ms();
    FILE *file = fopen(argv[1], "r");
    if (file)
        read_words(file, &all);
    if (!file || ferror(file)) {
        perror(argv[1]);
        _Exit(2);
    }
    (void)fclose(file);
    double read = now_ms();
    sort_words(&all);
    classify(&all, &rare, &common);
    double sorted = now_ms();
    report_typos(&rare, &common);
    (void)fprintf(stderr, "read %.0f ms, sort %.0f ms, search %.0f ms\n", read - start,
                  sorted - read, now_ms() - sorted);

    free(all.words);
    free(rare.words);
    free(common.words);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        (void)fputs("typos: the output could not be written\n", stderr);
        return 2;
    }
    return 0;
}
