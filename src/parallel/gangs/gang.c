#include "parallel/gangs/gang.h"

#include "os/guard.h"
#include "parallel/gangs/gang_assembly.h"
#include "parallel/gangs/gang_barrier.h"
#include "parallel/gangs/gang_wait.h"
#include "sched/this_thread.h"

#include <string.h>

static struct gang *next_gang(ATOMIC(struct gang *) *link)
{
    return LOAD(*link, ACQUIRE); /* acquire: pairs with add_gang() */
}

/* One that `leader` had last, or any if that is NULL. */
static struct gang *take_existing(struct gangs *gangs, const struct gang_options *options,
                                  const void *leader)
{
    struct gang *gang = next_gang(&gangs->first);
    for (; gang; gang = next_gang(&gang->next))
        /* acquire: pairs with gang_give_back(). The relaxed loads only save exchanges. */
        if ((!leader || LOAD(gang->last_leader, RELAXED) == leader) &&
            gang->least_stack == options->least_stack &&
            gang->shuns_workers == options->shuns_workers && !LOAD(gang->is_taken, RELAXED) &&
            !EXCHANGE(gang->is_taken, true, ACQUIRE))
            break;
    return gang;
}

static struct gang *add_gang(struct gangs *gangs, const struct gang_options *options)
{
    struct gang *gang = memory_lines(sizeof *gang);
    if (!gang || !assembly_provide(gang, 1)) {
        free(gang);
        return NULL;
    }
    gang->sched = gangs->sched;
    gang->least_stack = options->least_stack;
    gang->shuns_workers = options->shuns_workers;
    STORE(gang->is_taken, true, RELAXED);
    /* At the end, as the first gangs are the likeliest to have workers. acq_rel: pairs with itself
     * and with next_gang(). */
    ATOMIC(struct gang *) *link = &gangs->first;
    for (struct gang *found = NULL; !CAS(*link, found, gang, ACQ_REL); found = NULL)
        link = &found->next;
    return gang;
}

struct gang *gang_take(struct gangs *gangs, const struct gang_options *options)
{
    struct gang *gang = take_existing(gangs, options, &this_thread);
    gang = gang ? gang : take_existing(gangs, options, NULL);
    gang = gang ? gang : add_gang(gangs, options);
    if (!gang)
        return NULL;
    STORE(gang->last_leader, &this_thread, RELAXED);
    if (LOAD(gang->spin_ns, RELAXED) != options->spin_ns) /* members read this line */
        STORE(gang->spin_ns, options->spin_ns, RELAXED);
    if (options->keeps_threads) {
        GUARDED(assembly_dismiss(gang, 1)); /* its workers may be another keeper's */
        STORE(gang->keeps_threads, true, RELAXED);
    }
    return gang;
}

void gang_give_back(struct gang *gang)
{
    if (LOAD(gang->keeps_threads, RELAXED))
        GUARDED(assembly_let_go(gang));
    STORE(gang->is_taken, false, RELEASE); /* release: pairs with take_existing() */
}

static uint64_t next_word(uint64_t word, size_t size)
{
    return word - word % GANG_CALL + GANG_CALL + size * GANG_SIZE + (word & GANG_MAY_HAVE_LOST);
}

bool gang_start(struct gang *gang, size_t size, const struct gang_call *call)
{
    /* Members are polling this line, and each store to it would have to take it back. */
    fp_mode fp = fp_mode_get();
    if (gang->fp != fp || memcmp(&gang->call, call, sizeof *call) != 0) {
        gang->call = *call;
        gang->fp = fp;
    }
    /* seq_cst: pairs with try_to_leave() and await_call(). The load only guesses. */
    uint64_t word = LOAD(gang->word, RELAXED);
    bool are_held = false;
    do {
        if (!are_held && ((word & GANG_MAY_HAVE_LOST) || size > gang->assembled)) {
            GUARDED(are_held = size <= MOST_MEMBERS && assembly_hold(gang, size));
            if (!are_held)
                return false;
        }
    } while (!CAS(gang->word, word, next_word(word, size), SEQ_CST));
    members_wake(gang, size, FOR_START);
    gang_leader(gang)->call = *call;
    barrier_begin_call(gang_leader(gang), next_word(word, size));
    return true;
}

static bool is_not_helping(void *member)
{
    return !LOAD(((struct gang_member *)member)->is_helping, SEQ_CST); /* pairs with help() */
}

/* GA3 */
static void await_helpers(struct gang *gang, size_t size)
{
    for (size_t index = 1; index < size; index++)
        gang_wait(gang_leader(gang), is_not_helping, gang_member_at(gang, index));
}

void gang_finish(struct gang *gang)
{
    barrier_pass(gang_leader(gang), true);
    uint64_t word = LOAD(gang->word, SEQ_CST); /* seq_cst: pairs with gang_advertise() */
    if (word & GANG_HAS_WANTED_HELP)
        await_helpers(gang, gang_size_in(word));
}

void gang_dismiss(struct gang *gang)
{
    GUARDED(assembly_dismiss(gang, 1));
}

void gangs_destroy(struct gangs *gangs)
{
    for (struct gang *gang = next_gang(&gangs->first), *next; gang; gang = next) {
        next = next_gang(&gang->next);
        assembly_dismiss(gang, 1);
        for (size_t block = 0; block < MEMBER_BLOCKS; block++)
            free(gang->blocks[block]);
        free(gang);
    }
}
