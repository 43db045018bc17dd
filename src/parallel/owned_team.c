#include "parallel/owned_team.h"

void owned_team_init(struct owned_team *owned, struct team *team, int64_t deadline,
                     struct failure_sink sink)
{
    owned->team = team;
    owned->owner = &this_thread;
    owned->process_generation = process_generation;
    owned->sink = sink;
    team_add_stop(team, &owned->stop_scope, deadline);
}

void owned_team_call(struct owned_team *owned, void (*fn)(void *), void *arg)
{
    if (!owned_team_is_callers(owned) || owned->is_in_call) {
        team_visit(owned->team, fn, arg);
        return;
    }
    struct sealed_frame turn;
    owned->is_in_call = true;
    team_begin_turn(owned->team, &turn);
    fn(arg);
    team_end_turn(owned->team, &turn);
    owned->is_in_call = false;
}

bool owned_team_end(struct owned_team *owned, skua_status status, int code)
{
    /* relaxed: it only picks the first. The stop request or the team's end publishes it. */
    uint64_t none = 0;
    bool is_first = CAS(owned->outcome, none, (uint64_t)status << 32 | (uint32_t)code, RELAXED);
    if (!stop_is_own_raised(&owned->stop_scope.stop))
        stop_raise(&owned->stop_scope.stop);
    return is_first;
}

skua_status owned_team_read_outcome(struct owned_team *owned, int *code)
{
    uint64_t outcome = LOAD(owned->outcome, RELAXED);
    owned->is_outcome_read = outcome != 0;
    if (code)
        *code = (int)(uint32_t)outcome;
    return (skua_status)(outcome >> 32);
}

void owned_team_close(struct owned_team *owned, const skua_job *failed)
{
    int code;
    if (!owned->is_outcome_read && owned_team_read_outcome(owned, &code) == SKUA_FAILED)
        owned->sink.report(owned->sink.arg, failed, code);
    team_close(owned->team);
}
