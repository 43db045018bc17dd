/* Every access to a share's state is seq_cst. Taking a share pairs with its last holder's leaving,
 * for the scratch space that goes with its index. Closing one hands its results up the tree to the
 * owner. Each change to a state or a range also pairs with the look that a thread takes before it
 * sleeps. */
#include "sched/teams/shares.h"

#include "os/cache.h"
#include "sched/steal/victim.h"
#include "sync/reaper.h"

/* A state: one of these, the count of open children, and the number of the use. */
enum tenure {
    FREE,
    HELD,
    FRESH, /* vacant, and never held yet */
    LEFT,  /* vacant again */
    TENURES
};

#define CHILD ((uint64_t)TENURES)

#ifndef HOME_FAN_IN
#define HOME_FAN_IN 4
#endif

/* An array is replaced before the number in a share that it seldom uses could come round again. */
#define MOST_USES (TEAM_USE << 31)

static uint64_t use_of(uint64_t word)
{
    return word & ~(TEAM_USE - 1);
}

static enum tenure tenure_of(uint64_t state)
{
    return (enum tenure)(state % TENURES);
}

static bool is_open(uint64_t state)
{
    return state != use_of(state);
}

/* What the word `found` says of this use (H1). One from a later use counts as closed. */
static uint64_t state_of(const struct shares *shares, uint32_t index, uint64_t found)
{
    uint64_t use = use_of(shares->word);
    uint32_t homes = shares_homes(shares);
    if (use_of(found) == use)
        return found;
    if (index >= homes || precedes(use, found))
        return use;
    uint32_t first_child = index * HOME_FAN_IN + 1;
    return use + FRESH +
           CHILD * (first_child < homes ? least(homes - first_child, HOME_FAN_IN) : 0);
}

static uint64_t load_state(const struct shares *shares, uint32_t index)
{
    return state_of(shares, index, LOAD(share_at(shares, index)->state, SEQ_CST));
}

static uint32_t most_participants(const struct shares *shares)
{
    /* relaxed: published with the word. If it belongs to a later use, nothing comes of it. */
    return (uint32_t)least(LOAD(shares->team->max_helpers, RELAXED) + 1, shares->array->capacity);
}

uint32_t shares_in_use(const struct shares *shares)
{
    /* seq_cst: pairs with note_in_use(). */
    return (uint32_t)least(LOAD(shares->team->shares_in_use, SEQ_CST), shares->array->capacity);
}

bool shares_may_be_full(const struct shares *shares)
{
    return shares_in_use(shares) == most_participants(shares);
}

/* It doubles, so that a crowd of latecomers writes it only a few times. */
static void note_in_use(const struct shares *shares, uint32_t index)
{
    uint16_t count = LOAD(shares->team->shares_in_use, SEQ_CST);
    uint16_t enough = (uint16_t)least(2 * (size_t)index + 1, most_participants(shares));
    while (count <= index && !CAS(shares->team->shares_in_use, count, enough, SEQ_CST))
        continue;
}

static void dispose(struct retired *retired)
{
    free(CONTAINER_OF(retired, struct share_array, retired));
}

bool shares_provide(struct team *team, uint32_t count, struct reaper *reaper)
{
    /* relaxed: only the owner writes these. */
    struct share_array *old = LOAD(team->share_array, RELAXED);
    uint64_t use = team->last_use;
    if (old && old->capacity >= count && use - old->first_use < MOST_USES)
        return true;
    if (old && count <= old->capacity) /* a searcher may pair the last word with this array */
        count = old->capacity;
    else if (old && count < 2 * old->capacity) /* so that all the old ones are smaller than this */
        count = (uint32_t)least(2 * (size_t)old->capacity, MOST_SHARES);
    struct share_array *array = memory_lines(sizeof *array + count * sizeof(struct share));
    if (!array)
        return false;
    array->retired.dispose = dispose;
    array->capacity = count;
    array->first_use = use;
    uint64_t empty = share_range_word(&(struct shares){.word = use}, (struct range){0});
    for (uint32_t i = 0; i < count; i++) {
        STORE(array->each[i].state, use, RELAXED);
        STORE(array->each[i].range, empty, RELAXED);
    }
    STORE(team->share_array, array, RELEASE); /* release: pairs with shares_view() */
    if (old)
        reaper_add(reaper, &old->retired, old->capacity * sizeof(struct share));
    return true;
}

void shares_clear_progress(struct team *team)
{
    struct share_array *array = LOAD(team->share_array, RELAXED); /* relaxed: as in shares_open() */
    for (uint32_t i = 0; i < array->capacity; i++)
        STORE(array->each[i].units_done, 0, RELAXED);
}

struct participation shares_open(struct team *team, void *work, const struct share_plan *plan,
                                 struct range *piece)
{
    team->last_use += TEAM_USE;
    uint64_t word = team->last_use + TEAM_WANTED + TEAM_HAS_SHARES + plan->homes * TEAM_HELPER +
                    (plan->is_limited ? TEAM_IS_LIMITED : 0);
    /* relaxed, up to the word: that publishes them. */
    struct shares shares = {team->scope.waiter, team, LOAD(team->share_array, RELAXED), word};
    struct share *root = share_at(&shares, 0);
    STORE(root->state, state_of(&shares, 0, team->last_use - TEAM_USE) - FRESH + HELD, RELAXED);
    struct range rest = *piece = range_part(plan->range, 0, plan->homes);
    rest.first = piece->end = range_cut(rest, (uint32_t)least(plan->opening, range_length(rest)));
    STORE(root->range, share_range_word(&shares, rest), RELAXED);

    /* Idle workers are polling this line, so its stores come together. */
    team->work = work;
    STORE(team->soon_read[0], work, RELAXED);
    STORE(team->soon_read[1], plan->soon_read[0], RELAXED);
    STORE(team->soon_read[2], plan->soon_read[1], RELAXED);
    STORE(team->max_helpers, plan->most_participants - 1, RELAXED);
    STORE(team->shares_in_use, (uint16_t)plan->homes, RELAXED);
    STORE(team->first, plan->range.first, RELAXED);
    STORE(team->end, plan->range.end, RELAXED);
    age_reset(&team->age, HOME_GRACE_NS);
    STORE(team->word, word, SEQ_CST); /* seq_cst: as in team_advertise() */
    return (struct participation){shares, .index = 0};
}

struct shares shares_view(struct victim *owner, struct team *team, uint64_t word)
{
    return (struct shares){owner, team, LOAD(team->share_array, ACQUIRE), word};
}

bool shares_are_done(const struct shares *shares)
{
    return !is_open(load_state(shares, 0));
}

struct range shares_home_part(const struct shares *shares, uint32_t index)
{
    /* relaxed: as in most_participants(). */
    struct range whole = {LOAD(shares->team->first, RELAXED), LOAD(shares->team->end, RELAXED)};
    return range_part(whole, index, shares_homes(shares));
}

static struct range load_range(const struct shares *shares, uint32_t index)
{
    return share_range(shares, index, LOAD(share_at(shares, index)->range, SEQ_CST));
}

uint64_t share_peek(const struct shares *shares, uint32_t index)
{
    enum tenure tenure = tenure_of(load_state(shares, index));
    if (tenure == HELD)
        return range_length(load_range(shares, index));
    return tenure == FREE ? 0 : SHARE_VACANT;
}

uint32_t shares_find_free(const struct shares *shares, uint32_t preferred, size_t limit)
{
    uint32_t most = (uint32_t)least(most_participants(shares), limit);
    if (preferred > 0 && preferred < most && tenure_of(load_state(shares, preferred)) == FREE)
        return preferred;
    /* Those beyond the homes are the likeliest, and no other thread is using their lines. */
    uint32_t index = shares_homes(shares);
    for (uint32_t left = most - 1; left > 0; left--, index++) {
        index = index < most ? index : 1;
        if (tenure_of(load_state(shares, index)) == FREE)
            return index;
    }
    return 0;
}

bool shares_show_work(const struct shares *shares)
{
    uint32_t count = shares_are_done(shares) ? 0 : shares_in_use(shares);
    bool is_full = false;
    for (uint32_t index = count; index-- > 0;) { /* the last homes are the last to be taken */
        uint64_t view = share_peek(shares, index);
        if (view == SHARE_VACANT)
            return true;
        if (view != 0 && !is_full) {
            if (shares_find_free(shares, 0, MOST_SHARES) != 0)
                return true;
            is_full = true;
        }
    }
    return false;
}

/* Add `change` to the state of a share that the caller keeps open, and tell the parent of each
 * share that this closes (H2). True if the root has closed. */
static bool report(const struct shares *shares, uint32_t index, uint64_t change)
{
    for (; index > 0; change = 0 - CHILD) {
        struct share *share = share_at(shares, index);
        cache_claim(share);
        uint64_t found = LOAD(share->state, SEQ_CST);
        uint64_t state;
        uint32_t parent;
        do {
            state = state_of(shares, index, found) + change;
            /* relaxed: the state publishes it, and it stays while the share is open. */
            parent = LOAD(share->parent, RELAXED);
        } while (!CAS(share->state, found, state, SEQ_CST));
        if (is_open(state))
            return false;
        index = parent;
    }
    return !is_open(FETCH_ADD(share_at(shares, 0)->state, change, SEQ_CST) + change);
}

static bool report_and_wake(const struct shares *shares, uint32_t index, uint64_t change)
{
    bool is_done = report(shares, index, change);
    if (is_done)
        victim_wake(shares->owner, shares->team);
    return is_done;
}

bool share_release(const struct shares *shares, uint32_t index)
{
    return report_and_wake(shares, index, (uint64_t)FREE - HELD);
}

void share_vacate(const struct shares *shares, uint32_t index)
{
    report(shares, index, LEFT - HELD + CHILD);
}

void share_detach(const struct shares *shares, uint32_t index)
{
    report_and_wake(shares, index, 0 - CHILD);
}

void shares_prefetch(const struct shares *shares)
{
    cache_fetch(&shares->team->scope, CACHE_LINE);
    for (size_t i = 0; i < SOON_READ; i++) /* relaxed: a hint */
        cache_fetch(LOAD(shares->team->soon_read[i], RELAXED), 2 * CACHE_LINE);
}

bool share_take(const struct shares *shares, uint32_t index, struct participation *taken)
{
    struct share *share = share_at(shares, index);
    uint64_t found = LOAD(share->state, SEQ_CST);
    uint64_t state;
    do {
        state = state_of(shares, index, found);
        if (tenure_of(state) < FRESH)
            return false;
    } while (!CAS(share->state, found, state - tenure_of(state) + HELD, SEQ_CST));

    if (tenure_of(state) == FRESH) /* relaxed: our leaving publishes it */
        STORE(share->parent, (index - 1) / HOME_FAN_IN, RELAXED);
    *taken = (struct participation){*shares, .index = index};
    return true;
}

/* Keep an open share open, as its child. */
static bool attach(const struct shares *shares, uint32_t index)
{
    struct share *share = share_at(shares, index);
    uint64_t found = LOAD(share->state, SEQ_CST);
    while (use_of(found) == use_of(shares->word) && is_open(found))
        if (CAS(share->state, found, found + CHILD, SEQ_CST))
            return true;
    return false;
}

/* Hold a free share. Returns the state in which it was found, with FREE unless that has failed. */
static uint64_t hold(const struct shares *shares, uint32_t index, bool may_open)
{
    struct share *share = share_at(shares, index);
    uint64_t found = LOAD(share->state, SEQ_CST);
    for (;;) {
        uint64_t state = state_of(shares, index, found);
        if (!is_open(state) && !may_open)
            return HELD;
        if (tenure_of(state) != FREE || CAS(share->state, found, state + HELD, SEQ_CST))
            return state;
    }
}

/* Move the back half of the victim's range, or all of it, to the empty share that we hold. */
static bool steal(const struct shares *shares, uint32_t victim, uint32_t index, bool takes_all)
{
    ATOMIC(uint64_t) *word = &share_at(shares, victim)->range;
    for (uint64_t found = LOAD(*word, SEQ_CST);;) {
        struct range kept = share_range(shares, victim, found);
        if (range_length(kept) == 0)
            return false;
        struct range stolen = range_take_back(&kept, takes_all ? 0 : range_length(kept) / 2);
        if (CAS(*word, found, share_range_word(shares, kept), SEQ_CST)) {
            STORE(share_at(shares, index)->range, share_range_word(shares, stolen), SEQ_CST);
            return true;
        }
    }
}

bool share_split(const struct shares *shares, uint32_t victim, uint32_t index,
                 struct participation *taken)
{
    if (!attach(shares, victim))
        return false;
    note_in_use(shares, index);
    uint64_t state = hold(shares, index, true);
    if (is_open(state)) /* it has a parent already, or is not ours */
        share_detach(shares, victim);
    else /* relaxed: our leaving publishes it */
        STORE(share_at(shares, index)->parent, victim, RELAXED);
    if (tenure_of(state) != FREE)
        return false;

    *taken = (struct participation){*shares, index, .has_stolen = true};
    if (steal(shares, victim, index, false))
        return true;
    share_release(shares, index);
    return false;
}

bool shares_rejoin(struct participation *owner, uint32_t victim)
{
    struct shares shares = owner->shares;
    if (tenure_of(hold(&shares, 0, false)) != FREE)
        return false;
    bool is_vacant = share_take(&shares, victim, owner);
    *owner = (struct participation){shares, .has_stolen = steal(&shares, victim, 0, is_vacant)};
    if (is_vacant)
        share_release(&shares, victim);
    if (!owner->has_stolen)
        share_release(&shares, 0);
    return owner->has_stolen;
}
