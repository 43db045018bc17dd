#include "openmp/affinity_format.h"

#include "openmp/fatal.h"
#include "openmp/own_lock.h"
#include "openmp/places.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_FORMAT "level %L thread %i affinity %A"

OWN_LOCK(format)            /* guards the next */
static char *chosen_format; /* NULL for the default */

static void *provided(void *memory)
{
    if (!memory)
        fatal("out of memory, for the text of a thread's affinity");
    return memory;
}

void affinity_format_set(const char *format)
{
    char *copy = provided(strdup(format));
    lock_format();
    free(chosen_format);
    chosen_format = copy;
    unlock_format();
}

char *affinity_format_copy(void)
{
    lock_format();
    char *copy = strdup(chosen_format ? chosen_format : DEFAULT_FORMAT);
    unlock_format();
    return provided(copy);
}

/* --- Fields --- */

static const struct {
    char letter;
    const char *name;
} kinds[] = {
    {'t', "{team_num}"},
    {'T', "{num_teams}"},
    {'L', "{nesting_level}"},
    {'n', "{thread_num}"},
    {'N', "{num_threads}"},
    {'a', "{ancestor_tnum}"},
    {'H', "{host}"},
    {'P', "{process_id}"},
    {'i', "{native_thread_id}"},
    {'A', "{thread_affinity}"},
    {'%', "%"},
};

/* %[[[0].]width]kind */
struct field {
    bool has_zeros;
    bool is_on_right;
    size_t width;
    char letter;
};

/* Read what follows a %, and move past it. False if it is malformed. */
static bool scan_field(const char **text, struct field *field)
{
    const char *next = *text;
    *field = (struct field){.has_zeros = next[0] == '0' && next[1] == '.'};
    next += field->has_zeros;
    field->is_on_right = *next == '.';
    next += field->is_on_right;
    for (; *next >= '0' && *next <= '9' && field->width < INT_MAX / 10; next++)
        field->width = 10 * field->width + (size_t)(*next - '0');
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        size_t length = *next == kinds[i].letter ? 1 : strlen(kinds[i].name);
        if (length == 1 ? *next == kinds[i].letter : strncmp(next, kinds[i].name, length) == 0) {
            field->letter = kinds[i].letter;
            *text = next + length;
            return true;
        }
    }
    return false;
}

static int number_for(char letter, const struct member *member)
{
    const struct region_facts *facts = &member->region->facts;
    switch (letter) {
    case 't':
        return (int)facts->contention->team_num;
    case 'T':
        return (int)facts->contention->num_teams;
    case 'L':
        return (int)facts->level;
    case 'n':
        return (int)member->index;
    case 'N':
        return (int)facts->size;
    case 'a':
        return facts->level > 0 ? (int)facts->parent->index : -1;
    default:
        return getpid();
    }
}

static void print_value(FILE *out, struct field field, const struct member *member)
{
    int digits = field.has_zeros ? (int)field.width : 0;
    if (field.letter == '%') {
        (void)fputc('%', out);
    } else if (field.letter == 'H') {
        char host[HOST_NAME_MAX + 1] = "";
        gethostname(host, sizeof host - 1);
        (void)fputs(host, out);
    } else if (field.letter == 'A') {
        struct affinity cpus = affinity_of(CALLING_THREAD);
        cpus_print(out, &cpus, true);
    } else if (field.letter == 'i') {
        (void)fprintf(out, "%#0*lx", digits, (unsigned long)pthread_self());
    } else {
        (void)fprintf(out, "%0*d", digits, number_for(field.letter, member));
    }
}

static void print_field(FILE *out, struct field field, const struct member *member)
{
    char *value = NULL;
    size_t length;
    FILE *stream = provided(open_memstream(&value, &length));
    print_value(stream, field, member);
    (void)fclose(stream);
    (void)fprintf(out, field.is_on_right ? "%*s" : "%-*s", (int)field.width,
                  (char *)provided(value));
    free(value);
}

char *affinity_describe(const struct member *member, const char *format)
{
    char *usual = format && *format ? NULL : affinity_format_copy();
    char *line = NULL;
    size_t length;
    FILE *out = provided(open_memstream(&line, &length));
    for (const char *next = usual ? usual : format; *next;) {
        char character = *next++;
        struct field field;
        if (character == '%' && scan_field(&next, &field))
            print_field(out, field, member);
        else
            (void)fputc(character, out);
    }
    (void)fclose(out);
    free(usual);
    return provided(line);
}

void affinity_display(const struct member *member, const char *format)
{
    char *line = affinity_describe(member, format);
    (void)fprintf(stderr, "%s\n", line);
    free(line);
}

/* --- The settings --- */

bool affinity_format_scan(const char **text)
{
    const char *format = *text;
    struct field field;
    while (**text)
        if (*(*text)++ == '%' && !scan_field(text, &field))
            return false;
    affinity_format_set(format);
    return true;
}

void affinity_format_print(FILE *out)
{
    char *format = affinity_format_copy();
    (void)fputs(format, out);
    free(format);
}

/* All of a region's members show their lines, or none: whatever moves one changes this for all. */
void affinity_display_if_changed(struct member *member)
{
    const struct region_facts *facts = &member->region->facts;
    if (facts->level == 0)
        return;
    struct arrangement now = {facts->parent->binding, facts->size,
                              places.count > 0 ? facts->proc_bind : BIND_FALSE};
    if (memcmp(&now, &member->displayed, sizeof now) != 0)
        affinity_display(member, NULL);
    member->displayed = now;
}
