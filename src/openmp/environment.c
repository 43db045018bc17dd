/* environment.c: the settings, read from the variables and shown as them.
 *
 * A reader changes the settings as it goes. If it fails, or leaves text over, they are put back.
 */
#include "openmp/affinity_format.h"
#include "openmp/allocator_text.h"
#include "openmp/binding.h"
#include "openmp/device.h"
#include "openmp/fatal.h"
#include "openmp/icvs.h"
#include "openmp/places.h"
#include "openmp/routines.h"
#include "openmp/scan.h"
#include "os/process.h"
#include "sync/tuning.h"

#include <errno.h>
#include <inttypes.h>
#include <skua.h>
#include <stdio.h>
#include <string.h>

/* The version of OpenMP that gcc 12 to 14 claim. */
#define OPENMP_DATE "201511"

struct settings settings;

static const char *const truths[] = {"FALSE", "TRUE", NULL};
static const char *const schedules[] = {"", "STATIC", "DYNAMIC", "GUIDED", "AUTO", NULL};
static const char *const policies[] = {"FALSE", "TRUE", "PRIMARY", "CLOSE", "SPREAD", NULL};
static const char *const offloads[] = {"DEFAULT", "MANDATORY", "DISABLED", NULL};

/* --- Kinds of value --- */

static bool scan_truth(const char **text, bool *truth)
{
    uint32_t index = 0;
    bool is_valid = scan_choice(text, truths, &index);
    *truth = index;
    return is_valid;
}

static bool scan_count(const char **text, int64_t lowest, uint32_t *count)
{
    int64_t number = 0;
    bool is_valid = scan_number(text, lowest, INT64_MAX, &number);
    *count = (uint32_t)least((size_t)number, INT32_MAX);
    return is_valid;
}

/* A number, times `base` to the power of the place of its suffix among `suffixes`. */
static bool scan_scaled(const char **text, const char *const *suffixes, uint32_t default_power,
                        int64_t base, int64_t *number)
{
    if (!scan_number(text, 0, INT64_MAX, number))
        return false;
    uint32_t power = default_power;
    (void)scan_choice(text, suffixes, &power);
    while (power-- > 0)
        if (__builtin_mul_overflow(*number, base, number))
            return false;
    return true;
}

static bool scan_by_level(const char **text, bool (*scan_one)(const char **, uint32_t *),
                          struct by_level *list)
{
    struct by_level read = {lines_or_die(strlen(*text) + 1, sizeof *read.values), 0};
    bool is_valid;
    do
        is_valid = scan_one(text, &read.values[read.count++]);
    while (is_valid && scan_char(text, ','));
    if (!is_valid || !scan_is_over(*text)) {
        free(read.values);
        return false;
    }
    *list = read;
    if (read.count > 1)
        settings.initial.max_active_levels = SUPPORTED_ACTIVE_LEVELS;
    return true;
}

/* --- The variables --- */

static bool scan_team_size(const char **text, uint32_t *size)
{
    return scan_count(text, 1, size) && *size <= SKUA_MAX_THREADS;
}

static bool read_pool_size(const char **text)
{
    return scan_team_size(text, &settings.initial.nthreads);
}

static bool read_num_threads(const char **text)
{
    return scan_by_level(text, scan_team_size, &settings.nthreads);
}

static bool read_dynamic(const char **text)
{
    return scan_truth(text, &settings.initial.is_dynamic);
}

static bool read_nested(const char **text)
{
    bool is_nested;
    bool is_valid = scan_truth(text, &is_nested);
    settings.initial.max_active_levels = is_nested ? SUPPORTED_ACTIVE_LEVELS : 1;
    return is_valid;
}

static bool read_max_active_levels(const char **text)
{
    uint32_t levels;
    bool is_valid = scan_count(text, 0, &levels);
    settings.initial.max_active_levels = (uint8_t)least(levels, SUPPORTED_ACTIVE_LEVELS);
    return is_valid;
}

static bool read_thread_limit(const char **text)
{
    return scan_count(text, 1, &settings.initial.thread_limit);
}

static bool read_schedule(const char **text)
{
    bool is_monotonic = scan_word(text, "monotonic");
    bool has_modifier = is_monotonic || scan_word(text, "nonmonotonic");
    uint32_t kind;
    int64_t chunk = 0;
    if ((has_modifier && !scan_char(text, ':')) || !scan_choice(text, schedules, &kind) ||
        (scan_char(text, ',') && !scan_number(text, 0, INT32_MAX, &chunk)))
        return false;
    if (is_monotonic || (!has_modifier && kind == OMP_SCHED_STATIC))
        kind |= OMP_SCHED_MONOTONIC;
    icvs_set_schedule(&settings.initial, kind, (int32_t)chunk);
    return true;
}

static bool scan_policy(const char **text, uint32_t *policy)
{
    *policy = BIND_PRIMARY;
    return scan_word(text, "master") ||
           (scan_choice(text, policies, policy) && *policy > BIND_TRUE);
}

static bool read_proc_bind(const char **text)
{
    static uint32_t truth;
    if (!scan_choice(text, truths, &truth))
        return scan_by_level(text, scan_policy, &settings.bind);
    settings.bind = (struct by_level){&truth, 1};
    return true;
}

static bool read_stack_size(const char **text)
{
    static const char *const units[] = {"B", "K", "M", "G", NULL};
    int64_t size = 0;
    bool is_valid = scan_scaled(text, units, 1, 1024, &size) && size > 0;
    settings.stack_size = (size_t)size;
    return is_valid;
}

static bool read_wait_policy(const char **text)
{
    settings.spin_ns = scan_word(text, "active") ? NEVER : 0;
    return settings.spin_ns > 0 || scan_word(text, "passive");
}

static bool read_spin_count(const char **text)
{
    static const char *const units[] = {"", "k", "M", "G", "T", NULL};
    int64_t turns = NEVER;
    if (!scan_word(text, "infinite") && !scan_word(text, "infinity") &&
        !scan_scaled(text, units, 0, 1000, &turns))
        return false;
    settings.spin_ns = turns < NEVER / SPIN_TURN_NS ? turns * SPIN_TURN_NS : NEVER;
    return true;
}

static bool read_cancellation(const char **text)
{
    return scan_truth(text, &settings.has_cancellation);
}

static bool read_max_task_priority(const char **text)
{
    return scan_count(text, 0, &settings.max_task_priority);
}

static bool read_num_teams(const char **text)
{
    return scan_count(text, 1, &settings.num_teams);
}

static bool read_teams_thread_limit(const char **text)
{
    return scan_count(text, 1, &settings.teams_thread_limit);
}

static bool read_default_device(const char **text)
{
    uint32_t device;
    bool is_valid = scan_count(text, 0, &device);
    settings.initial.default_device = (int32_t)device;
    return is_valid;
}

static bool read_target_offload(const char **text)
{
    uint32_t offload = 0;
    bool is_valid = scan_choice(text, offloads, &offload);
    settings.offload = offload;
    if (offload == OFFLOAD_MANDATORY)
        settings.initial.default_device = INVALID_DEVICE;
    return is_valid;
}

static bool read_allocator(const char **text)
{
    return allocator_scan(text, &settings.initial.allocator);
}

static bool read_display_affinity(const char **text)
{
    return scan_truth(text, &settings.displays_affinity);
}

static bool read_display_env(const char **text)
{
    static const char *const details[] = {"FALSE", "TRUE", "VERBOSE", NULL};
    return scan_choice(text, details, &settings.display_detail);
}

/* Where two set the same thing, the later one wins. */
static const struct variable {
    const char *name;
    bool (*read)(const char **text);
} variables[] = {
    {"SKUA_THREADS", read_pool_size},
    {"OMP_NUM_THREADS", read_num_threads},
    {"OMP_PROC_BIND", read_proc_bind},
    {"OMP_NESTED", read_nested},
    {"OMP_MAX_ACTIVE_LEVELS", read_max_active_levels},
    {"OMP_DYNAMIC", read_dynamic},
    {"OMP_THREAD_LIMIT", read_thread_limit},
    {"OMP_SCHEDULE", read_schedule},
    {"GOMP_CPU_AFFINITY", places_scan_cpus},
    {"OMP_PLACES", places_scan},
    {"GOMP_STACKSIZE", read_stack_size},
    {"OMP_STACKSIZE", read_stack_size},
    {"OMP_WAIT_POLICY", read_wait_policy},
    {"GOMP_SPINCOUNT", read_spin_count},
    {"OMP_CANCELLATION", read_cancellation},
    {"OMP_MAX_TASK_PRIORITY", read_max_task_priority},
    {"OMP_NUM_TEAMS", read_num_teams},
    {"OMP_TEAMS_THREAD_LIMIT", read_teams_thread_limit},
    {"OMP_TARGET_OFFLOAD", read_target_offload},
    {"OMP_DEFAULT_DEVICE", read_default_device},
    {"OMP_ALLOCATOR", read_allocator},
    {"OMP_AFFINITY_FORMAT", affinity_format_scan},
    {"OMP_DISPLAY_AFFINITY", read_display_affinity},
    {"OMP_DISPLAY_ENV", read_display_env},
};

/* False if it is not set, or is not valid. */
static bool read_variable(const struct variable *variable, const char *suffix)
{
    char name[32];
    (void)snprintf(name, sizeof name, "%s%s", variable->name, suffix);
    const char *value = getenv(name); /* NOLINT(concurrency-mt-unsafe): while the library loads */
    if (!value)
        return false;
    struct settings before = settings;
    const char *text = value;
    if (variable->read(&text) && scan_is_over(text))
        return true;
    settings = before;
    warning("%s='%s' is not valid, and is ignored", name, value);
    return false;
}

/* --- Showing them --- */

#define SHOW(name, format, ...) (void)fprintf(stderr, "  " name " = '" format "'\n", __VA_ARGS__)

static void show_by_level(const char *name, struct by_level list, uint32_t first,
                          const char *const *words)
{
    (void)fprintf(stderr, "  %s = '", name);
    for (size_t i = 0; i == 0 || i < list.count; i++) {
        uint32_t value = i > 0 ? list.values[i] : first;
        if (words)
            (void)fprintf(stderr, "%s%s", i > 0 ? "," : "", words[value]);
        else
            (void)fprintf(stderr, "%s%u", i > 0 ? "," : "", value);
    }
    (void)fputs("'\n", stderr);
}

static void show_schedule(const struct icvs *icvs)
{
    uint32_t kind = icvs->schedule & ~OMP_SCHED_MONOTONIC;
    bool is_monotonic = icvs->schedule & OMP_SCHED_MONOTONIC;
    bool is_static = kind == OMP_SCHED_STATIC;
    const char *modifier = is_monotonic ? "MONOTONIC:" : "NONMONOTONIC:";
    if (is_monotonic == is_static)
        modifier = "";
    if (icvs->chunk == !is_static)
        SHOW("OMP_SCHEDULE", "%s%s", modifier, schedules[kind]);
    else
        SHOW("OMP_SCHEDULE", "%s%s,%d", modifier, schedules[kind], icvs->chunk);
}

static void show_with(const char *name, void (*print)(FILE *))
{
    (void)fprintf(stderr, "  %s = '", name);
    print(stderr);
    (void)fputs("'\n", stderr);
}

static void display(bool is_verbose)
{
    const struct icvs *icvs = &settings.initial;
    flockfile(stderr);
    (void)fputs("\nOPENMP DISPLAY ENVIRONMENT BEGIN\n", stderr);
    SHOW("_OPENMP", "%s", OPENMP_DATE);
    SHOW("OMP_DYNAMIC", "%s", truths[icvs->is_dynamic]);
    SHOW("OMP_NESTED", "%s", truths[icvs->max_active_levels > 1]);
    show_by_level("OMP_NUM_THREADS", settings.nthreads, icvs->nthreads, NULL);
    show_schedule(icvs);
    show_by_level("OMP_PROC_BIND", settings.bind, icvs->bind, policies);
    show_with("OMP_PLACES", places_print);
    SHOW("OMP_STACKSIZE", "%zuB", settings.stack_size);
    SHOW("OMP_WAIT_POLICY", "%s", settings.spin_ns == NEVER ? "ACTIVE" : "PASSIVE");
    SHOW("OMP_THREAD_LIMIT", "%u", icvs->thread_limit);
    SHOW("OMP_MAX_ACTIVE_LEVELS", "%d", icvs->max_active_levels);
    SHOW("OMP_NUM_TEAMS", "%u", LOAD(settings.num_teams, RELAXED));
    SHOW("OMP_TEAMS_THREAD_LIMIT", "%u", LOAD(settings.teams_thread_limit, RELAXED));
    SHOW("OMP_CANCELLATION", "%s", truths[settings.has_cancellation]);
    SHOW("OMP_DEFAULT_DEVICE", "%d", icvs->default_device);
    SHOW("OMP_MAX_TASK_PRIORITY", "%u", settings.max_task_priority);
    SHOW("OMP_DISPLAY_AFFINITY", "%s", truths[settings.displays_affinity]);
    show_with("OMP_AFFINITY_FORMAT", affinity_format_print);
    show_with("OMP_ALLOCATOR", allocator_print_initial);
    SHOW("OMP_TARGET_OFFLOAD", "%s", offloads[settings.offload]);
    if (is_verbose) {
        SHOW("GOMP_SPINCOUNT", "%" PRId64, settings.spin_ns / SPIN_TURN_NS);
        SHOW("SKUA_VERSION", "%d.%d.%d", SKUA_VERSION_MAJOR, SKUA_VERSION_MINOR,
             SKUA_VERSION_PATCH);
    }
    (void)fputs("OPENMP DISPLAY ENVIRONMENT END\n", stderr);
    funlockfile(stderr);
}

void omp_display_env(int is_verbose)
{
    settings_load();
    display(is_verbose);
}

/* --- Loading --- */

/* What a new thread gets if nobody asks, which follows `ulimit -s`. */
static size_t default_stack_size(void)
{
    size_t size = 0;
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) == 0) {
        pthread_attr_getstacksize(&attributes, &size);
        pthread_attr_destroy(&attributes);
    }
    return size;
}

static void load(void)
{
    int callers_errno = errno;
    struct icvs *initial = &settings.initial;
    *initial = (struct icvs){
        .thread_limit = INT32_MAX, .max_active_levels = 1, .allocator = DEFAULT_ALLOCATOR};
    icvs_set_schedule(initial, OMP_SCHED_DYNAMIC, 0);
    settings.spin_ns = OPENMP_SPIN_NS;
    settings.stack_size = default_stack_size();

    /* NAME_ALL is for the host and all devices, where the plain name is not set. */
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        if (!read_variable(&variables[i], "") && strncmp(variables[i].name, "OMP_", 4) == 0)
            read_variable(&variables[i], "_ALL");

    /* Places imply binding, unless the list says otherwise. */
    initial->bind = places.count > 0;
    icvs_descend(initial, 0);
    if (initial->nthreads == 0)
        initial->nthreads = (uint32_t)skua_cpu_count();
    if (!places_settle(initial->bind != BIND_FALSE)) {
        initial->bind = BIND_FALSE;
        settings.bind.count = 0;
    }
    binding_place_initial_thread();
    if (settings.display_detail > 0)
        display(settings.display_detail > 1);
    errno = callers_errno;
}

void settings_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
}

BEFORE_THE_PROGRAM static void load_at_the_latest(void)
{
    settings_load();
}
