#include "sched/steal/loop_search.h"

#include "os/cache.h"
#include "sched/teams/team.h"

static enum search_result found_share(struct search *search, const struct participation *taken,
                                      bool is_home, struct stolen_work *stolen)
{
    const struct shares *shares = &taken->shares;
    *stolen = (struct stolen_work){shares->team, *taken, .is_home = is_home,
                                   .is_workers = search->worker};
    if (!search->worker)
        return SEARCH_FOUND;
    struct home *home = &search->worker->home;
    if (!taken->has_stolen && !home_has_served(home, shares))
        home->adopted =
            search->worker->number + 1 < shares_homes(shares) ? home->adopted : taken->index;
    home->team = shares->team;
    home->word = shares->word;
    home->owner = shares->owner->table_index;
    home->share = taken->index;
    home->has_just_left = true;
    return SEARCH_FOUND;
}

static enum search_result try_home(struct search *search, const struct shares *shares,
                                   struct stolen_work *stolen)
{
    struct home *home = &search->worker->home;
    uint32_t index = home_in(home, search->worker->number, shares);
    if (index == 0 || home_has_served(home, shares) || !context_reserve_scope(search->context))
        return SEARCH_NOTHING;
    cache_claim(share_at(shares, index));
    if (share_peek(shares, index) != SHARE_VACANT) {
        if (index == home->adopted)
            home->adopted = 0;
        return SEARCH_NOTHING;
    }
    shares_prefetch(shares);
    if (!search_recall_idle_permit(search))
        return SEARCH_PENDING;
    struct participation taken;
    return share_take(shares, index, &taken) ? found_share(search, &taken, true, stolen)
                                             : SEARCH_NOTHING;
}

/* Those beyond the pool's width are for stand-ins, so a worker takes one only while another thread
 * is not running. If one stops later, it looks for work again (I3). */
static uint32_t find_free_share(const struct search *search, const struct shares *shares)
{
    struct worker *worker = search->worker;
    if (!worker)
        return shares_find_free(shares, 0, MOST_SHARES);
    uint32_t preferred =
        home_has_served(&worker->home, shares) ? worker->home.share : (uint32_t)worker->number + 1;
    uint32_t index = shares_find_free(shares, preferred, MOST_SHARES);
    struct sched *sched = worker_sched(worker);
    size_t width = sched_width(sched);
    return index >= width && sched_is_crowded(sched) ? shares_find_free(shares, 0, width) : index;
}

/* `view` is of the share `victim`, and not empty. */
static enum search_result try_share(struct search *search, const struct shares *shares,
                                    uint32_t victim, uint64_t view, bool may_split,
                                    struct stolen_work *stolen)
{
    uint32_t own = view == SHARE_VACANT ? victim : find_free_share(search, shares);
    if (own == 0 || !context_reserve_scope(search->context))
        return SEARCH_NOTHING;
    if ((view != SHARE_VACANT && !may_split) || !search_recall_idle_permit(search))
        return SEARCH_PENDING;
    shares_prefetch(shares);
    struct participation taken;
    bool has_it = view == SHARE_VACANT ? share_take(shares, victim, &taken)
                                       : share_split(shares, victim, own, &taken);
    if (has_it)
        return found_share(search, &taken, false, stolen);
    team_note_free_share(shares); /* it may have held one for a moment */
    return SEARCH_PENDING;
}

/* Try the most promising of `probes` shares. They are taken in steps of a large prime, which reach
 * every share, and soon hit any clump of them. */
static enum search_result probe_shares(struct search *search, const struct shares *shares,
                                       size_t probes, bool may_split, struct stolen_work *stolen)
{
    uint32_t count = shares_in_use(shares);
    uint32_t step = 2654435761U % count;
    uint32_t index = gap_random() % count;
    uint32_t chosen = 0;
    uint64_t most = 0;
    for (probes = least(probes, count); probes > 0 && most != SHARE_VACANT; probes--) {
        uint64_t view = share_peek(shares, index);
        chosen = view > most ? index : chosen;
        most = view > most ? view : most;
        index = index + step < count ? index + step : index + step - count;
    }
    search->sweep.has_disturbed = true;
    return most == 0 ? SEARCH_NOTHING : try_share(search, shares, chosen, most, may_split, stolen);
}

enum search_result loop_search_try(struct search *search, const struct shares *shares,
                                   struct stolen_work *stolen)
{
    struct worker *worker = search->worker;
    if (worker && home_has_served(&worker->home, shares))
        return SEARCH_NOTHING; /* see loop_search_watch() */
    if (worker && !worker->home.team && home_in(&worker->home, worker->number, shares) != 0) {
        /* Even if it has missed this one: otherwise whoever has adopted its home would keep it. */
        worker->home.team = shares->team;
        worker->home.word = shares->word - TEAM_USE;
        worker->home.owner = shares->owner->table_index;
    }
    enum search_result result = worker ? try_home(search, shares, stolen) : SEARCH_NOTHING;
    if (result != SEARCH_NOTHING || shares_are_done(shares))
        return result;

    struct age *age = &shares->team->age;
    bool is_young = search_is_too_young(search, age);
    bool may_split = !(shares->word & TEAM_IS_LIMITED) ||
                     age_allows_sharing(age, search->spin.now - LIMITED_LOOP_NS);
    /* A few searchers are enough to see whether a limited loop overruns. The rest may sleep. */
    search->sweep.has_seen_young |= !may_split;
    if (!may_split && worker && !worker->is_counted)
        return SEARCH_NOTHING;
    bool wants_home = worker && home_in(&worker->home, worker->number, shares) == 0;
    if (is_young) {
        search->sweep.wants_second_look |= wants_home;
        return SEARCH_PENDING;
    }
    size_t probes = search->is_thorough || wants_home ? SIZE_MAX : SHARES_PER_PASS;
    return probe_shares(search, shares, probes, may_split, stolen);
}

static enum search_result steal_in_served(struct search *search, const struct shares *shares,
                                          struct stolen_work *stolen)
{
    if (search->spin.now < search->next_probe)
        return SEARCH_NOTHING;
    enum search_result result = probe_shares(search, shares, SHARES_PER_PASS, true, stolen);
    if (result == SEARCH_NOTHING)
        search->next_probe = search->spin.now + gap_widen(&search->gap);
    else
        search->spin.since = search->spin.now;
    return result;
}

void loop_search_begin(struct search *search)
{
    struct home *home = &search->worker->home;
    if (!home->has_just_left)
        return;
    uint64_t spin_ns = (uint64_t)search->context->sched->spin_ns;
    uint64_t patience_ns = (uint64_t)home->patience_ns;
    search->next_probe = search->spin.now + (int64_t)least(patience_ns, spin_ns);
    search->next_pass = search->spin.now + (int64_t)least(patience_ns + WORTH_SHARING_NS, spin_ns);
    home->patience_ns = 0;
    home->has_just_left = false;
}

bool loop_search_watch(struct search *search, struct stolen_work *stolen)
{
    struct home *home = &search->worker->home;
    rcu_enter();
    struct victim *owner = table_at(&search->context->sched->table, home->owner);
    struct team *team = owner ? team_first(&owner->teams) : NULL;
    while (team && team != home->team && team->is_listed)
        team = team_next(&owner->teams, team);
    uint64_t word = team == home->team ? team_word(team) : 0;
    enum search_result result = SEARCH_NOTHING;
    if (word == home->word) {
        struct shares shares = shares_view(owner, team, word);
        result = steal_in_served(search, &shares, stolen);
    } else if (word & TEAM_HAS_SHARES) {
        struct shares shares = shares_view(owner, team, word);
        result = try_home(search, &shares, stolen);
    } else {
        home->team = NULL;
    }
    rcu_leave();
    return result == SEARCH_FOUND;
}

void loop_search_run(struct thread_context *context, const struct stolen_work *stolen)
{
    struct participation participation = stolen->participation;
    team_help_with_share(context, &participation);
    if (stolen->is_workers)
        home_note_busy(&worker_of(context)->home, &participation, stolen->is_home);
}
