/* Presences are seq_cst, as in gang_member.c, but relaxed while the member has no thread: its
 * request or its thread's start publishes them. A worker's number is the leader's to write, so
 * relaxed. */
#include "parallel/gangs/gang_assembly.h"

#include "parallel/gangs/gang.h"
#include "parallel/gangs/gang_member.h"
#include "parallel/gangs/gang_wait.h"
#include "sched/sched.h"

struct assembly {
    struct gang *gang;
    size_t size;
    bool uses_workers;
    size_t own_number;  /* of the leader, if it is a worker */
    size_t next_worker; /* to try in this round */
    struct member_spin spin;
    int64_t began;
    bool is_patient; /* with busy workers, still */
};

bool assembly_provide(struct gang *gang, size_t size)
{
    while (gang->capacity < size) {
        size_t count = gang->capacity > 0 ? gang->capacity : 1;
        struct gang_member *block = memory_array(count, sizeof *block);
        if (!block)
            return false;
        for (size_t i = 0; i < count; i++) {
            block[i].gang = gang;
            block[i].index = gang->capacity + i;
            block[i].request.answer = member_answer;
            STORE(block[i].worker_number, NO_WORKER, RELAXED);
        }
        gang->blocks[gang_block_of(gang->capacity)] = block;
        gang->capacity += count;
    }
    return true;
}

static enum presence presence_of(struct gang_member *member)
{
    return (enum presence)LOAD(member->presence, SEQ_CST);
}

static void forget_worker(struct gang_member *member)
{
    recruit_let_go(member->gang->sched, LOAD(member->worker_number, RELAXED), &member->request);
    STORE(member->worker_number, NO_WORKER, RELAXED);
}

/* Make a vacant member ready for a thread. */
static void clear(struct gang_member *member)
{
    if (member->has_extra_thread)
        thread_join(member->extra_thread);
    member->has_extra_thread = false;
    member->recruitment = NULL;
    member->call.help = NULL;
    member->word = LOAD(member->gang->word, RELAXED); /* relaxed: only we start calls */
    STORE(member->is_dismissed, false, RELAXED);
}

static bool is_worth_asking(const struct assembly *assembly, size_t number)
{
    enum availability availability = recruit_availability(assembly->gang->sched, number);
    return number != assembly->own_number &&
           (availability == WORKER_IDLE ||
            (availability == WORKER_STARTING &&
             assembly->spin.spin.now - assembly->began < LONGEST_START_HOOK));
}

static bool ask(struct assembly *assembly, struct gang_member *member, size_t number)
{
    struct gang *gang = assembly->gang;
    if (!is_worth_asking(assembly, number) ||
        (LOAD(gang->keeps_threads, RELAXED) &&
         !recruit_keep(gang->sched, number, &member->request)))
        return false;
    if (number != LOAD(member->worker_number, RELAXED))
        forget_worker(member);
    STORE(member->worker_number, number, RELAXED);
    clear(member);
    STORE(member->presence, MEMBER_ASKED, RELAXED);
    if (recruit_post(gang->sched, number, &member->request) == POSTED)
        return true;
    STORE(member->presence, MEMBER_VACANT, RELAXED);
    return false;
}

static bool ask_any(struct assembly *assembly, struct gang_member *member)
{
    struct sched *sched = assembly->gang->sched;
    do
        for (size_t end = recruit_end(sched); assembly->next_worker < end;)
            if (ask(assembly, member, assembly->next_worker++))
                return true;
    while (recruit_start_worker(sched));
    return false;
}

static bool start_extra_thread(struct gang_member *member)
{
    struct gang *gang = member->gang;
    forget_worker(member);
    clear(member);
    member->idle_since = 0;
    STORE(member->presence, MEMBER_HELD, RELAXED);
    member->has_extra_thread = workers_start_extra(gang->sched, &member->extra_thread,
                                                   gang->least_stack, member_main, member);
    if (!member->has_extra_thread)
        STORE(member->presence, MEMBER_VACANT, RELAXED);
    return member->has_extra_thread;
}

static void withdraw(struct gang_member *member)
{
    if (recruit_withdraw(member->gang->sched, LOAD(member->worker_number, RELAXED),
                         &member->request))
        STORE(member->presence, MEMBER_VACANT, RELAXED);
}

/* Hold those that are present, and ask for the workers that the others had. True if all are held.
 */
static bool gather_the_usual(struct assembly *assembly)
{
    bool are_held = true;
    for (size_t index = 1; index < assembly->size; index++) {
        struct gang_member *member = gang_member_at(assembly->gang, index);
        size_t number = LOAD(member->worker_number, RELAXED);
        int presence = (int)presence_of(member);
        if (presence == MEMBER_HELD ||
            (presence == MEMBER_PRESENT && CAS(member->presence, presence, MEMBER_HELD, SEQ_CST)))
            continue;
        are_held = false;
        if (presence == MEMBER_ASKED && !is_worth_asking(assembly, number)) /* RQ2 */
            withdraw(member);
        else if (presence == MEMBER_VACANT && number != NO_WORKER)
            ask(assembly, member, number);
    }
    return are_held;
}

/* False if a thread cannot be had. */
static bool fill_vacancies(struct assembly *assembly)
{
    assembly->next_worker = 0;
    for (size_t index = 1; index < assembly->size; index++) {
        struct gang_member *member = gang_member_at(assembly->gang, index);
        size_t usual = LOAD(member->worker_number, RELAXED);
        if (presence_of(member) != MEMBER_VACANT ||
            (usual != NO_WORKER && (assembly->is_patient || ask(assembly, member, usual))))
            continue;
        if (assembly->uses_workers && (ask_any(assembly, member) || assembly->is_patient))
            continue;
        if (!start_extra_thread(member))
            return false;
    }
    return true;
}

static void wake_those_asked(struct assembly *assembly)
{
    for (size_t index = 1; index < assembly->size; index++) {
        struct gang_member *member = gang_member_at(assembly->gang, index);
        if (presence_of(member) == MEMBER_ASKED)
            recruit_wake(assembly->gang->sched, LOAD(member->worker_number, RELAXED),
                         &member->request);
    }
}

static bool have_answered(void *arg)
{
    struct assembly *assembly = arg;
    size_t index = 1;
    while (index < assembly->size &&
           presence_of(gang_member_at(assembly->gang, index)) != MEMBER_ASKED)
        index++;
    return index == assembly->size;
}

/* Or until it is time to look at the workers again (RQ2). */
static void await_answers(struct assembly *assembly)
{
    struct spin *spin = &assembly->spin.spin;
    int64_t next_look = spin->now + LONGEST_GAP;
    do {
        if (!member_spin_turn(&assembly->spin)) {
            member_sleep(gang_leader(assembly->gang), FOR_CONDITION, have_answered, assembly,
                         clock_now() + LONGEST_NAP);
            spin->now = clock_now();
            return;
        }
    } while (!have_answered(assembly) && spin->now < next_look);
}

/* False if a thread cannot be had. */
static bool gather(struct assembly *assembly)
{
    for (assembly->began = assembly->spin.spin.now; !gather_the_usual(assembly);) {
        assembly->is_patient = assembly->spin.spin.now - assembly->began < ASSEMBLY_NS;
        if (!fill_vacancies(assembly))
            return false;
        wake_those_asked(assembly);
        await_answers(assembly);
    }
    return true;
}

static void release_holds(struct assembly *assembly)
{
    struct gang *gang = assembly->gang;
    for (size_t index = 1; index < assembly->size; index++)
        if (presence_of(gang_member_at(gang, index)) == MEMBER_ASKED)
            withdraw(gang_member_at(gang, index));
    gang_wait(gang_leader(gang), have_answered, assembly);
    for (size_t index = 1; index < assembly->size; index++) {
        int held = MEMBER_HELD;
        (void)CAS(gang_member_at(gang, index)->presence, held, MEMBER_PRESENT, SEQ_CST);
    }
    members_wake(gang, assembly->size, FOR_START);
}

bool assembly_hold(struct gang *gang, size_t size)
{
    size_t had = gang->assembled;
    if (!assembly_provide(gang, size))
        return false;
    gang->assembled = 0;
    FETCH_AND(gang->word, ~GANG_MAY_HAVE_LOST, SEQ_CST); /* seq_cst: pairs with try_to_leave() */
    gang->assembling = size;
    struct assembly assembly = {
        .gang = gang,
        .size = size,
        .uses_workers = !gang->shuns_workers && gang->least_stack <= sched_stack_size(gang->sched),
        .own_number = recruit_own_number(gang->sched),
        .spin = {gang, spin_begin(), UNTIMED_TURNS, .is_crowded = size > sched_cpus(gang->sched)},
    };
    members_begin_waking(gang);
    bool are_held = gather(&assembly);
    members_end_waking(gang);
    if (are_held) {
        gang->assembled = size;
    } else {
        release_holds(&assembly);
        assembly_dismiss(gang, had > 0 ? least(had, size) : 1); /* threads are scarce */
    }
    return are_held;
}

static bool is_vacant(void *member)
{
    return presence_of(member) == MEMBER_VACANT;
}

void assembly_dismiss(struct gang *gang, size_t first)
{
    gang->assembled = 0;
    for (size_t index = first; index < gang->capacity; index++) {
        struct gang_member *member = gang_member_at(gang, index);
        STORE(member->is_dismissed, true, SEQ_CST); /* seq_cst: pairs with leaving_time() */
        member_wake(member, FOR_START);
    }
    for (size_t index = first; index < gang->capacity; index++) {
        struct gang_member *member = gang_member_at(gang, index);
        gang_wait(gang_leader(gang), is_vacant, member);
        forget_worker(member);
        clear(member);
    }
}

void assembly_let_go(struct gang *gang)
{
    STORE(gang->keeps_threads, false, SEQ_CST); /* seq_cst: pairs with leaving_time() */
    for (size_t index = 1; index < gang->capacity; index++) {
        struct gang_member *member = gang_member_at(gang, index);
        recruit_let_go(gang->sched, LOAD(member->worker_number, RELAXED), &member->request);
        member_wake(member, FOR_START);
    }
}
