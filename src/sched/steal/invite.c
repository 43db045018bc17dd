#include "sched/steal/invite.h"

#include "sched/sched.h"

union message {
    struct invitation invitation;
    uint64_t word;
};

/* An owner is robbed once each time that its workers are halved. Asking it could take a whole task.
 */
static void offer_enough_for(struct victim *self, size_t workers)
{
    if (workers > 1)
        deque_stay_open(&self->deque, 63 - (unsigned)__builtin_clzll(workers));
}

void invite_first_thief(struct victim *victim)
{
    enum task_length last = LOAD(victim->last_stolen, RELAXED);
    age_reset(&victim->age, last == TASK_BRIEF ? HAND_OVER_NS : 0);
    STORE(victim->reserved_until, FOR_FIRST_THIEF, RELAXED);
    if (last == TASK_WORTH_SHARING) {
        STORE(victim->last_stolen, TASK_UNKNOWN, RELAXED);
        offer_enough_for(victim, idle_awake(idle_word(&victim->sched->idle)));
    }
}

struct invitation invite_receive(struct worker *worker)
{
    union message message = {.word = LOAD(worker->invitation, RELAXED)};
    if (message.word != 0)
        STORE(worker->invitation, 0, RELAXED);
    return message.invitation;
}

bool invite_keeps_off(struct victim *victim, int64_t now, struct invitation *invitation)
{
    int64_t until = LOAD(victim->reserved_until, RELAXED);
    if (until != FOR_FIRST_THIEF)
        return now < until;
    size_t root = LOAD(victim->worker_number, RELAXED);
    size_t workers = roster_count_awake(&victim->sched->idle.roster) - (root != NO_WORKER);
    if (workers <= 1 || workers > UINT16_MAX)
        return false;
    if (!CAS(victim->reserved_until, until, now + WORTH_SHARING_NS, RELAXED))
        return true;
    *invitation =
        (struct invitation){(uint16_t)victim->table_index, (uint16_t)workers, (uint32_t)root};
    return false;
}

/* Invite `workers` to `victim`, from the one that is `steps` after the thief. */
static void send(struct worker *thief, size_t steps, const struct victim *victim, size_t workers,
                 uint32_t root)
{
    union message message = {{(uint16_t)victim->table_index, (uint16_t)workers, root}};
    struct worker *invited = roster_awake_after(&victim->sched->idle.roster, thief, steps, root);
    if (invited)
        STORE(invited->invitation, message.word, RELAXED);
}

bool invite_others(struct worker *thief, struct victim *victim, int64_t now,
                   struct invitation invitation)
{
    size_t for_thief = invitation.workers / 2U;
    size_t for_victim = invitation.workers - 1U - for_thief;
    if (for_victim > 0)
        send(thief, for_thief + 1, victim, for_victim, invitation.root);
    if (for_thief > 0) {
        STORE(thief->context.victim.reserved_until, now + WORTH_SHARING_NS, RELAXED);
        offer_enough_for(&thief->context.victim, for_thief);
        send(thief, 1, &thief->context.victim, for_thief, invitation.root);
    }
    return for_victim > 0;
}
