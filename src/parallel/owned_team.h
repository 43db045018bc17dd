/* owned_team.h: a team that its owner keeps open from call to call, as a group or a stream is. It
 * has a stop request of its own, and ends with the first outcome that any member gives it. */
#pragma once

#include "sched/sched.h"
#include "sched/teams/team.h"

/* Where a failure goes that no call has reported by the time that the team is closed. */
struct failure_sink {
    void (*report)(void *arg, const skua_job *task, int code);
    void *arg;
};

struct owned_team {
    struct team *team;
    const void *owner;
    unsigned process_generation;
    struct stop_scope stop_scope;
    ATOMIC(uint64_t) outcome; /* a status, above a failure code */
    struct failure_sink sink;

    CACHE_ALIGNED bool is_in_call; /* the owner's, as is the next */
    bool is_outcome_read;
};

/* Into zeroed memory, for a team that has just been opened. */
void owned_team_init(struct owned_team *owned, struct team *team, int64_t deadline,
                     struct failure_sink sink);

/* Its work is the parent's, and may have been copied in the middle of any operation. */
static inline bool owned_team_is_inherited(const struct owned_team *owned)
{
    return owned->process_generation != process_generation;
}

static inline bool owned_team_is_callers(const struct owned_team *owned)
{
    return owned->owner == &this_thread;
}

/* Begin a call that only the owner may make, and not from inside another. After SKUA_OK the caller
 * must clear `is_in_call`. */
static inline skua_status owned_team_begin_call(struct owned_team *owned)
{
    if (owned_team_is_inherited(owned))
        return SKUA_SHUTDOWN;
    if (!owned_team_is_callers(owned))
        return stop_is_within(thread_stop(), &owned->stop_scope.stop) ? SKUA_DEADLOCK
                                                                      : SKUA_INVALID;
    if (owned->is_in_call)
        return SKUA_DEADLOCK;
    owned->is_in_call = true;
    return SKUA_OK;
}

/* Call fn(arg) as a member would, from any thread that may add work to the team. */
void owned_team_call(struct owned_team *owned, void (*fn)(void *), void *arg);

/* Raise its stop request. True if this call, as the first, has decided the outcome. */
bool owned_team_end(struct owned_team *owned, skua_status status, int code);

/* Call fn(arg) unless the team has ended, and end it if that fails. True if this decided the
 * outcome. */
static inline bool owned_team_try(struct owned_team *owned, job_fn fn, void *arg)
{
    int code = stop_is_own_raised(&owned->stop_scope.stop) ? 0 : fn(arg);
    return code != 0 && owned_team_end(owned, SKUA_FAILED, code);
}

/* For the owner, once the team has finished or ended. SKUA_OK if nothing has ended it. */
skua_status owned_team_read_outcome(struct owned_team *owned, int *code);

/* Report a failure that nobody has read, as that of `failed`, and close the finished team. */
void owned_team_close(struct owned_team *owned, const skua_job *failed);
