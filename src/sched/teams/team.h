/* team.h: work that any number of threads may join and leave, such as a loop.
 *
 * A stolen task binds its thief until it ends. A team does not: its work lies in storage that the
 * owner provides, so a helper can leave for a job, and what it had not started stays for others.
 *
 * The owner opens a team and advertises it. It then takes turns, between team_begin_turn() and
 * team_end_turn(), until join_team() says that the team is finished; and closes it.
 *
 * A loop's team has shares, whose own rules (shares.h) take the place of these two:
 *
 * T1  TEAM_WANTED is set whenever there may be work that no member has begun. Whoever makes such
 *     work calls team_advertise(). Whoever finds none calls team_withdraw(), and looks once more.
 * T2  A thread can join only while TEAM_WANTED is set. So when it is clear and no helper is left,
 *     the team is finished, and stays so unless the owner makes more work.
 */
#pragma once

#include "sched/steal/frame.h"
#include "sched/teams/shares.h"

/* --- The owner --- */

/* A team under the caller's environment, which enters `sched` for as long as it is open. Helpers
 * will call help(work), but not before team_advertise(). `name` is a literal, for timelines. NULL
 * if memory has run out. */
struct team *team_open(struct sched *sched, const char *name, size_t max_helpers,
                       void (*help)(void *), void *work);

/* The same for a loop, with `count` shares, for shares_open(). Helpers will pass help() their
 * participation, and leave their share when it returns. */
struct team *team_open_with_shares(struct sched *sched, uint32_t count, void (*help)(void *));

/* Give the team a stop request of its own, inside the caller's, before it is advertised. The
 * owner's turns then run in a sealed frame (N3). */
void team_add_stop(struct team *team, struct stop_scope *stop_scope, int64_t deadline);

/* Make threads wait this long after they first see the team, in case it ends before their help
 * would pay. The default is 0. */
void team_delay(struct team *team, int64_t delay_ns);

/* In between, the owner computes under the team's environment. */
void team_begin_turn(struct team *team, struct sealed_frame *turn);
void team_end_turn(struct team *team, struct sealed_frame *turn);

/* Leave memory for the next team that gets this record, which must have taken what was left before.
 * False if this team is nested in stolen work or among many: there are too many of those. */
static inline bool team_keep(struct team *team, struct retired *memory)
{
    if (team->is_listed && scope_depth(&team->scope) == 1)
        team->kept = memory;
    return team->kept != NULL;
}

/* It may be NULL. */
static inline struct retired *team_take_kept(struct team *team)
{
    struct retired *memory = team->kept;
    team->kept = NULL;
    return memory;
}

void team_close(struct team *team);

/* --- Any member --- */

static inline struct environment team_environment(const struct team *team)
{
    return team->scope.env;
}

static inline const char *team_name(const struct team *team)
{
    return team->name;
}

static inline void *team_work(const struct team *team)
{
    return team->work;
}

static inline struct sched *team_sched(const struct team *team)
{
    return team->scope.waiter->sched;
}

/* Call fn(arg) in the team's pool and under its environment, without joining it. The team must be
 * unable to finish meanwhile. */
void team_visit(struct team *team, void (*fn)(void *), void *arg);

/* For the statistics: the caller has run this many of the team's tasks. */
void team_count_tasks(const struct team *team, uint64_t tasks);

/* The work must have been stored with seq_cst. */
void team_advertise(struct team *team);

/* Wake a thread for work that is in sight already. */
void team_announce(struct team *team);

/* If not, there is nothing to look for, or another member is looking (T1). */
bool team_is_wanted(struct team *team);

/* To be followed by seq_cst loads of the work (T1). */
void team_withdraw(struct team *team);

/* Whether this helper must leave, between two pieces, because it has taken a job that was waiting.
 */
bool team_is_called_away(struct team *team);

/* --- A searcher, in a read section --- */

/* `word` is what team_has_vacancy() was given. */
bool team_enter(struct team *team, uint64_t word);

/* Searchers may have given up on a loop whose shares were all held (I5). */
void team_note_free_share(const struct shares *shares);

/* After team_enter() or with a share, outside the read section: help, and leave. The context must
 * have a scope reserved. */
void team_help(struct thread_context *context, struct team *team);
void team_help_with_share(struct thread_context *context, struct participation *participation);
