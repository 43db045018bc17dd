#include "sched/teams/team_record.h"

#include "sched/teams/shares.h"
#include "sync/reaper.h"

/* Teams on the list cost least to open, but every pass reads them all. */
#ifndef LISTED_TEAMS
#define LISTED_TEAMS 8
#define TREE_SPARES_KEPT 56
#endif

static void free_team(struct team *team)
{
    if (team->kept)
        team->kept->dispose(team->kept);
    free(LOAD(team->share_array, RELAXED)); /* relaxed: no reader is left */
    free(team);
}

static void dispose(struct retired *retired)
{
    free_team(CONTAINER_OF(retired, struct team, scope.retired));
}

/* NULL if memory has run out. */
static struct team *make_record(struct team_store *store, struct team_list *list)
{
    struct team *team = memory_lines(sizeof *team);
    if (!team)
        return NULL;
    if (store->listed == LISTED_TEAMS) {
        if (tree_add(&list->tree, &team->leaf))
            return team;
        free(team);
        return NULL;
    }
    team->is_listed = true;
    /* seq_cst: pairs with team_first() and team_next(). */
    if (store->last_listed)
        STORE(store->last_listed->next, team, SEQ_CST);
    else
        STORE(list->first, team, SEQ_CST);
    store->last_listed = team;
    store->listed++;
    return team;
}

struct team *team_take_record(struct team_store *store, struct team_list *list)
{
    struct team **spares = store->listed_spares ? &store->listed_spares : &store->tree_spares;
    struct team *team = *spares;
    if (team) {
        *spares = team->next_spare;
        store->tree_spare_count -= !team->is_listed;
    } else {
        team = make_record(store, list);
    }
    return team;
}

bool team_return_record(struct team_store *store, struct team *team, struct reaper *reaper)
{
    if (team->is_listed || store->tree_spare_count < TREE_SPARES_KEPT) {
        struct team **spares = team->is_listed ? &store->listed_spares : &store->tree_spares;
        team->next_spare = *spares;
        *spares = team;
        store->tree_spare_count += !team->is_listed;
        return false;
    }
    bool hid_another = tree_remove(&team->leaf, reaper);
    team->scope.retired.dispose = dispose;
    struct share_array *array = LOAD(team->share_array, RELAXED); /* relaxed: our own */
    reaper_add(reaper, &team->scope.retired,
               sizeof *team + (array ? array->capacity * sizeof(struct share) : 0));
    return hid_another;
}

static void free_leaf(struct tree_link *leaf)
{
    free_team(CONTAINER_OF(leaf, struct team, leaf));
}

void team_free_records(struct team_store *store, struct team_list *list)
{
    for (struct team *team = store->listed_spares, *next; team; team = next) {
        next = team->next_spare;
        free_team(team);
    }
    tree_destroy(&list->tree, free_leaf);
}
