#include "openmp/places.h"

#include "openmp/fatal.h"
#include "openmp/scan.h"
#include "os/process_cpus.h"
#include "os/topology.h"

#include <stdlib.h>
#include <string.h>

/* One for each CPU that there can be. */
#define MOST_PLACES AFFINITY_CPUS
#define LAST_CPU (AFFINITY_CPUS - 1)

struct places places;

static bool append(struct places *list, const struct affinity *cpus)
{
    if (list->count == MOST_PLACES)
        return false;
    if ((list->count & (list->count - 1)) == 0) { /* it is full at each power of two */
        size_t capacity = list->count > 0 ? 2 * list->count : 1;
        struct affinity *larger = realloc(list->cpus, capacity * sizeof *cpus);
        if (!larger)
            fatal("out of memory, for the list of places");
        list->cpus = larger;
    }
    list->cpus[list->count++] = *cpus;
    return true;
}

/* Take out the last one that equals `cpus`. False if there is none. */
static bool exclude(struct places *list, const struct affinity *cpus)
{
    for (uint32_t i = list->count; i-- > 0;)
        if (affinity_equals(&list->cpus[i], cpus)) {
            memmove(&list->cpus[i], &list->cpus[i + 1], (--list->count - i) * sizeof *cpus);
            return true;
        }
    return false;
}

/* Make `list` the process's, if it is valid and has CPUs that the process may use. */
static bool adopt(struct places list, bool is_valid)
{
    struct affinity allowed = process_cpus_read().set;
    uint32_t listed = list.count;
    list.count = 0;
    for (uint32_t i = 0; i < listed; i++) {
        struct affinity denied = list.cpus[i];
        affinity_remove(&denied, &allowed);
        affinity_remove(&list.cpus[i], &denied);
        if (affinity_count(&list.cpus[i]) > 0)
            list.cpus[list.count++] = list.cpus[i];
    }
    if (!is_valid || list.count == 0) {
        free(list.cpus);
        return false;
    }
    if (list.count < listed)
        warning("%u of the %u places have no CPU that this process may use, and are left out",
                listed - list.count, listed);
    free(places.cpus);
    places = list;
    return true;
}

static struct places list_units(enum topology_unit unit, int64_t most)
{
    struct places list = {0};
    struct affinity left = process_cpus_read().set;
    while (list.count < most && affinity_count(&left) > 0) {
        struct affinity cpus = topology_unit_of(affinity_next(&left, 0), unit);
        affinity_remove(&left, &cpus);
        append(&list, &cpus);
    }
    return list;
}

/* --- OMP_PLACES --- */

struct repetition {
    int64_t count;
    int64_t stride;
};

/* [:count[:stride]] */
static bool scan_repetition(const char **text, struct repetition *repetition)
{
    *repetition = (struct repetition){1, 1};
    if (!scan_char(text, ':'))
        return true;
    return scan_number(text, 1, MOST_PLACES, &repetition->count) &&
           (!scan_char(text, ':') || scan_number(text, -LAST_CPU, LAST_CPU, &repetition->stride));
}

static bool include(struct affinity *cpus, int64_t cpu)
{
    if (cpu < 0 || cpu > LAST_CPU)
        return false;
    affinity_include(cpus, (unsigned)cpu);
    return true;
}

/* cpu[:count[:stride]], or !cpu */
static bool scan_cpus(const char **text, struct affinity *included, struct affinity *excluded)
{
    bool is_excluded = scan_char(text, '!');
    int64_t first;
    if (!scan_number(text, 0, LAST_CPU, &first))
        return false;
    if (is_excluded)
        return include(excluded, first);
    struct repetition repetition;
    bool is_valid = scan_repetition(text, &repetition);
    for (int64_t i = 0; is_valid && i < repetition.count; i++)
        is_valid = include(included, first + i * repetition.stride);
    return is_valid;
}

/* {cpus,...}, or one cpu */
static bool scan_place(const char **text, struct affinity *place)
{
    *place = (struct affinity){0};
    int64_t cpu;
    if (!scan_char(text, '{'))
        return scan_number(text, 0, LAST_CPU, &cpu) && include(place, cpu);
    struct affinity excluded = {0};
    do
        if (!scan_cpus(text, place, &excluded))
            return false;
    while (scan_char(text, ','));
    affinity_remove(place, &excluded);
    return scan_char(text, '}');
}

static bool append_shifted(struct places *list, const struct affinity *place, int64_t shift)
{
    struct affinity shifted = {0};
    unsigned cpu = 0;
    for (unsigned left = affinity_count(place); left > 0; left--, cpu++) {
        cpu = affinity_next(place, cpu);
        if (!include(&shifted, cpu + shift))
            return false;
    }
    return append(list, &shifted);
}

/* place[:count[:stride]], or !place */
static bool scan_places(const char **text, struct places *list)
{
    bool is_excluded = scan_char(text, '!');
    struct affinity place;
    if (!scan_place(text, &place))
        return false;
    if (is_excluded)
        return exclude(list, &place);
    struct repetition repetition;
    bool is_valid = scan_repetition(text, &repetition);
    for (int64_t i = 0; is_valid && i < repetition.count; i++)
        is_valid = append_shifted(list, &place, i * repetition.stride);
    return is_valid;
}

bool places_scan(const char **text)
{
    static const char *const units[] = {
        [UNIT_THREAD] = "threads",    [UNIT_CORE] = "cores",     [UNIT_LAST_CACHE] = "ll_caches",
        [UNIT_NODE] = "numa_domains", [UNIT_SOCKET] = "sockets", NULL};
    struct places list = {0};
    bool is_valid;
    uint32_t unit;
    if (scan_choice(text, units, &unit)) {
        int64_t most = INT64_MAX;
        is_valid = !scan_char(text, '(') ||
                   (scan_number(text, 1, INT64_MAX, &most) && scan_char(text, ')'));
        list = list_units(unit, most);
    } else {
        do
            is_valid = scan_places(text, &list);
        while (is_valid && scan_char(text, ','));
    }
    return adopt(list, is_valid && scan_is_over(*text));
}

/* --- GOMP_CPU_AFFINITY --- */

/* first[-last[:stride]] */
static bool scan_range(const char **text, struct places *list)
{
    int64_t first;
    if (!scan_number(text, 0, LAST_CPU, &first))
        return false;
    int64_t last = first;
    int64_t stride = 1;
    bool is_valid = !scan_char(text, '-') ||
                    (scan_number(text, first, LAST_CPU, &last) &&
                     (!scan_char(text, ':') || scan_number(text, 1, LAST_CPU, &stride)));
    for (unsigned cpu = (unsigned)first; is_valid && cpu <= last; cpu += (unsigned)stride) {
        struct affinity place = affinity_from_list(&cpu, 1);
        is_valid = append(list, &place);
    }
    return is_valid;
}

bool places_scan_cpus(const char **text)
{
    struct places list = {0};
    bool is_valid;
    do
        is_valid = scan_range(text, &list);
    while (is_valid && (scan_char(text, ',') || !scan_is_over(*text)));
    return adopt(list, is_valid);
}

/* --- The list --- */

bool places_settle(bool are_wanted)
{
    if (are_wanted)
        return places.count > 0 || adopt(list_units(UNIT_THREAD, MOST_PLACES), true);
    free(places.cpus);
    places = (struct places){0};
    return false;
}

void cpus_print(FILE *out, const struct affinity *cpus, bool as_ranges)
{
    const char *separator = "";
    for (unsigned cpu = 0; cpu < AFFINITY_CPUS; cpu++) {
        if (!affinity_has(cpus, cpu))
            continue;
        unsigned first = cpu;
        while (affinity_has(cpus, cpu + 1))
            cpu++;
        (void)fprintf(out, "%s%u", separator, first);
        if (cpu > first)
            (void)fprintf(out, as_ranges ? "-%u" : ":%u", as_ranges ? cpu : cpu - first + 1);
        separator = ",";
    }
}

void places_print(FILE *out)
{
    for (uint32_t i = 0; i < places.count; i++) {
        (void)fputs(i > 0 ? ",{" : "{", out);
        cpus_print(out, &places.cpus[i], false);
        (void)fputc('}', out);
    }
}
