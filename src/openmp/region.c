#include "openmp/region.h"

#include "api/gang.h"
#include "observe/trace_env.h"
#include "openmp/binding.h"
#include "openmp/fatal.h"
#include "openmp/task.h"
#include "openmp/workshare.h"
#include "os/process.h"
#include "os/thread_key.h"
#include "sched/span.h"

#include <string.h>

#define PROC_BIND_MASK 7U

/* --- Records --- */

static void provide_members(struct region *region, size_t size)
{
    struct member **members = lines_or_die(size, sizeof(struct member *));
    for (size_t i = 0; i < size; i++) {
        members[i] = i < region->capacity ? region->members[i] : lines_or_die(1, sizeof **members);
        members[i]->region = region;
        members[i]->index = (uint32_t)i;
        if (i >= region->capacity)
            tasks_add_member(members[i]);
    }
    free((void *)region->members);
    region->members = members;
    region->capacity = size;
}

static void set_facts(struct region *region, const struct region_facts *facts)
{
    if (region->capacity < facts->size)
        provide_members(region, facts->size);
    /* NOLINTNEXTLINE(*-memory-comparison,cert-exp42-c,cert-flp37-c) */
    if (memcmp(&region->facts, facts, sizeof *facts) != 0)
        memcpy(&region->facts, facts, sizeof *facts);
}

static struct region *region_led_by(struct member *member)
{
    if (!member->led)
        member->led = lines_or_die(1, sizeof *member->led);
    return member->led;
}

static void destroy(struct region *region)
{
    if (!region)
        return;
    if (region->kept_gang) {
        gang_dismiss(region->kept_gang);
        gang_give_back(region->kept_gang);
    }
    tasks_destroy(region);
    workshares_destroy(region);
    for (size_t i = 0; i < region->capacity; i++) {
        destroy(region->members[i]->led);
        free(region->members[i]);
    }
    free((void *)region->members);
    free(region);
}

void region_release_kept(void)
{
    struct member *member = member_current();
    destroy(member->led);
    member->led = NULL;
}

/* A forked child has none of the threads, and its gangs are of the parent's pool. */
static void forget_gangs(struct region *region)
{
    region->gang = region->kept_gang = NULL;
    for (size_t i = 0; i < region->capacity; i++) {
        region->members[i]->thread = NULL;
        tied_begin_call(&region->members[i]->tasks.runner, NULL, false);
        if (region->members[i]->led)
            forget_gangs(region->members[i]->led);
    }
}

static void forget_own_gangs(void)
{
    struct member *outermost = this_member;
    while (outermost && outermost->region->facts.parent)
        outermost = outermost->region->facts.parent;
    if (outermost)
        forget_gangs(outermost->region);
}
IN_FORKED_CHILD(forget_own_gangs)

/* --- A member's part --- */

/* `fn` is NULL in an initial region, which a timeline does not show. */
static inline void begin_member(struct member *member, struct gang_member *thread, void (*fn)(void))
{
    const struct region_facts *facts = &member->region->facts;
    this_member = member;
    member->size = facts->size;
    member->thread = thread;
    member->barriers = 0;
    member->span_start = fn ? span_begin_unpooled() : 0;
    member->span_subject = (uintptr_t)fn;
    member->task = &member->implicit;
    member->implicit.icvs = facts->icvs;
    tasks_begin_implicit(member);
    binding_begin_member(member);
}

static void pass_barrier(struct member *member)
{
    int64_t began = span_begin_unpooled();
    tasks_drain(member);
    if (member->thread)
        gang_barrier(member->thread);
    span_end_unpooled(began, ACTIVITY_BARRIER, 0);
}

bool region_barrier(struct member *member)
{
    pass_barrier(member);
    if (!settings.has_cancellation)
        return false;
    member->barriers++;
    return region_is_cancelled(member->region);
}

void region_cancel(struct member *member)
{
    STORE(member->region->is_cancelled, true, SEQ_CST); /* pairs with region_is_cancelled() */
    if (member->thread)
        gang_wake_all(member->region->gang);
}

/* A barrier in a function that the region calls does not send members to the end. So those who have
 * left a cancelled region keep coming to barriers, until all have left. relaxed: the last to come
 * names a barrier that nobody passes without it. */
static void pass_last_barriers(struct member *member)
{
    struct region *region = member->region;
    if (member->thread && FETCH_ADD(region->finished, 1, RELAXED) + 1 == member->size)
        STORE(region->last_barrier, member->barriers + 1, RELAXED);
    do
        region_barrier(member);
    while (member->thread && member->barriers != LOAD(region->last_barrier, RELAXED));
}

static void end_member(struct member *member)
{
    if (settings.has_cancellation) {
        workshares_end_member(member);
        pass_last_barriers(member);
        tasks_leave_groups(member);
    }
    tasks_drain(member);
    span_end_unpooled(member->span_start, ACTIVITY_MEMBER, member->span_subject);
}

static struct member *member_of(const struct gang_member *thread, const struct gang_call *call)
{
    return ((struct region *)call->shared)->members[thread->index];
}

static void run_member(struct gang_member *thread, const struct gang_call *call)
{
    struct member *outer = this_member;
    struct member *member = member_of(thread, call);
    begin_member(member, thread, call->fn);
    ((void (*)(void *))call->fn)(call->arg);
    end_member(member);
    this_member = outer;
}

static void help_member(struct gang_member *thread, const struct gang_call *call)
{
    struct member *outer = this_member;
    this_member = member_of(thread, call);
    tasks_help(this_member);
    this_member = outer;
}

/* --- Initial regions --- */

static void begin_initial(struct region *region, struct member *parent, const struct icvs *icvs,
                          uint32_t team_num, uint32_t num_teams)
{
    region->own_contention.team_num = team_num;
    region->own_contention.num_teams = num_teams;
    set_facts(region, &(struct region_facts){parent, &region->own_contention, 1, .icvs = *icvs});
    region->gang = NULL;
    begin_member(region->members[0], NULL, NULL);
}

static void end_thread(void *region)
{
    /* A thread that exits inside a region leaves it to the others. */
    if (this_member == ((struct region *)region)->members[0]) {
        tasks_drain(this_member);
        this_member = NULL;
        destroy(region);
    }
}

struct member *member_make_initial(void)
{
    static struct thread_key key = {.destructor = end_thread};
    settings_load();
    struct region *region = lines_or_die(1, sizeof *region);
    if (!thread_key_set(&key, region))
        fatal("out of memory or keys, for a thread's own data");
    trace_follow_environment(); /* a program whose teams are of one makes no pool */
    begin_initial(region, NULL, &settings.initial, 0, 1);
    return region->members[0];
}

void region_start_initial(const struct icvs *icvs, uint32_t team_num, uint32_t num_teams)
{
    struct member *parent = member_current();
    begin_initial(region_led_by(parent), parent, icvs, team_num, num_teams);
}

/* --- Parallel regions --- */

static bool counts_threads(const struct icvs *icvs)
{
    return icvs->is_dynamic || icvs->thread_limit < INT32_MAX;
}

/* relaxed, here and in region_end(): the count publishes nothing. */
static uint32_t take_threads(struct contention_group *contention, const struct icvs *icvs,
                             uint32_t wanted)
{
    uint32_t limit = icvs->thread_limit;
    if (icvs->is_dynamic)
        limit = (uint32_t)least(limit, default_pool_width());
    uint32_t others = LOAD(contention->other_threads, RELAXED);
    uint32_t size;
    do
        size = (uint32_t)least(wanted, limit > others ? limit - others : 1);
    while (size > 1 && !CAS(contention->other_threads, others, others + size - 1, RELAXED));
    return size;
}

struct region *region_prepare(unsigned num_threads, unsigned flags)
{
    struct member *parent = member_current();
    const struct icvs *icvs = &parent->task->icvs;
    struct region_facts facts = parent->region->facts;
    facts.parent = parent;
    facts.size = num_threads > 0 ? num_threads : icvs->nthreads;
    if (facts.active_level >= icvs->max_active_levels)
        facts.size = 1;
    else if (counts_threads(icvs))
        facts.size = take_threads(facts.contention, icvs, facts.size);
    if (facts.size > MOST_MEMBERS)
        fatal("a team of %u threads is beyond the limit of %zu", facts.size, MOST_MEMBERS);
    facts.level++;
    facts.active_level += facts.size > 1;
    facts.proc_bind = flags & PROC_BIND_MASK ? flags & PROC_BIND_MASK : icvs->bind;
    facts.icvs = *icvs;
    if (icvs->bind != BIND_FALSE) /* as in libgomp, regions inside inherit the clause */
        facts.icvs.bind = (uint8_t)facts.proc_bind;
    icvs_descend(&facts.icvs, facts.level);
    struct region *region = region_led_by(parent);
    set_facts(region, &facts);
    return region;
}

static bool is_inside_team(const struct member *member)
{
    while (member && !member->thread)
        member = member->region->facts.parent;
    return member != NULL;
}

/* A thread keeps its gang, for the sake of threadprivate variables. But the workers of a pool would
 * then have one each, so they share theirs. The level does not tell, as a target region resets it.
 */
static struct gang *take_gang(struct region *region)
{
    if (region->kept_gang)
        return region->kept_gang;
    bool keeps =
        region->facts.level > 1 || !caller_is_worker() || is_inside_team(region->facts.parent);
    struct gang_options options = {settings.spin_ns, settings.stack_size, keeps, binding_is_on()};
    struct gang *gang = default_pool_take_gang(&options);
    if (!gang)
        fatal("out of memory, for a team");
    region->kept_gang = keeps ? gang : NULL;
    return gang;
}

void region_start(struct region *region, void (*fn)(void *), void *data)
{
    uint32_t size = region->facts.size;
    struct gang *gang = size > 1 ? take_gang(region) : NULL;
    if (region->gang != gang)
        region->gang = gang;
    workshares_begin_region(region);
    struct gang_call call = {run_member, help_member, region, (void (*)(void))fn, data};
    if (gang && !gang_start(gang, size, &call))
        fatal("cannot start the threads for a team of %u", size);
    begin_member(region->members[0], gang ? gang_leader(gang) : NULL, call.fn);
}

void region_end(void)
{
    struct member *member = this_member;
    struct region *region = member->region;
    const struct region_facts *facts = &region->facts;
    end_member(member);
    if (region->gang) {
        gang_finish(region->gang);
        if (!region->kept_gang)
            gang_give_back(region->gang);
    }
    workshares_end_region(region);
    tasks_end_region(region);
    if (settings.has_cancellation)
        region_clear_cancellation(region);
    if (facts->size > 1 && counts_threads(&facts->icvs))
        FETCH_SUB(facts->contention->other_threads, facts->size - 1, RELAXED);
    this_member = facts->parent;
}
