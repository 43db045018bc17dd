/* Writers hold the lock, so their loads are relaxed. Their stores and the readers' loads are
 * seq_cst and pair with each other: a worker that scans before it sleeps must see the victim of
 * any thread that has since spawned without seeing that worker. */
#include "sched/steal/table.h"

#include "sched/teams/shares.h"

#define FIRST_CAPACITY 8

static void dispose(struct retired *retired)
{
    free(CONTAINER_OF(retired, struct table_array, retired));
}

static size_t array_bytes(size_t capacity)
{
    return sizeof(struct table_array) + capacity * sizeof(ATOMIC(struct victim *));
}

static struct table_array *grow(struct table *table, struct table_array *old, struct reaper *reaper)
{
    size_t kept = old ? old->capacity : 0;
    size_t capacity = old ? kept * 2 : FIRST_CAPACITY;
    struct table_array *array = memory_lines(array_bytes(capacity));
    if (!array)
        return NULL;
    array->retired.dispose = dispose;
    array->capacity = capacity;
    STORE(array->used, kept, RELAXED);
    for (size_t i = 0; i < kept; i++)
        STORE(array->victims[i], LOAD(old->victims[i], RELAXED), RELAXED);
    STORE(table->array, array, SEQ_CST);
    if (old) /* at no weight: together these are smaller than the new one */
        reaper_add(reaper, &old->retired, 0);
    return array;
}

bool table_add(struct table *table, struct victim *victim, struct reaper *reaper)
{
    struct table_array *array = LOAD(table->array, RELAXED);
    size_t used = array ? LOAD(array->used, RELAXED) : 0;
    size_t index = table->first_gap;
    while (index < used && LOAD(array->victims[index], RELAXED))
        index++;
    if (!array || index == array->capacity)
        array = grow(table, array, reaper);
    if (!array)
        return false;

    table->first_gap = index + 1;
    victim->table_index = (uint32_t)index;
    victim->active_bit = UINT64_C(1) << index % ACTIVE_BITS;
    if (index >= LOAD(table->most_used, RELAXED))
        STORE(table->most_used, index + 1, SEQ_CST);
    STORE(array->victims[index], victim, SEQ_CST);
    if (index == used)
        STORE(array->used, used + 1, SEQ_CST);
    return true;
}

void table_remove(struct table *table, struct victim *victim)
{
    struct table_array *array = LOAD(table->array, RELAXED);
    STORE(array->victims[victim->table_index], NULL, SEQ_CST);
    if (victim->table_index < table->first_gap)
        table->first_gap = victim->table_index;
    size_t used = LOAD(array->used, RELAXED);
    while (used > 0 && !LOAD(array->victims[used - 1], RELAXED))
        used--;
    STORE(array->used, used, SEQ_CST);
}

void table_note_node(struct table *table, struct victim *victim, unsigned node)
{
    if (LOAD(victim->node, RELAXED) != node)
        STORE(victim->node, (uint16_t)node, RELAXED);
    if (!(LOAD(table->nodes, RELAXED) >> node % 64 & 1))
        FETCH_OR(table->nodes, UINT64_C(1) << node % 64, RELAXED);
}

void table_destroy(struct table *table)
{
    free(LOAD(table->array, RELAXED));
}

struct table_scan table_scan(struct table *table, uint64_t active_bits, uint32_t first)
{
    struct table_array *array = active_bits ? LOAD(table->array, SEQ_CST) : NULL;
    uint32_t used = array ? (uint32_t)LOAD(array->used, SEQ_CST) : 0;
    return (struct table_scan){array, active_bits, used, used > 0 ? first % used : 0, used};
}

void table_resume(struct table *table, struct table_scan *scan)
{
    scan->array = LOAD(table->array, ACQUIRE); /* which is no smaller than it was */
}

void table_rewind(struct table_scan *scan)
{
    scan->next = (scan->next > 0 ? scan->next : scan->used) - 1;
    scan->left++;
}

struct victim *table_at(struct table *table, uint32_t place)
{
    struct table_array *array = LOAD(table->array, ACQUIRE);
    return place < array->capacity ? LOAD(array->victims[place], ACQUIRE) : NULL;
}

/* Move on by `places`, but stop at the end of the table, where the active bits start again. */
static void advance(struct table_scan *scan, size_t places)
{
    if (places >= scan->used - scan->next) {
        places = scan->used - scan->next;
        scan->next = 0;
    } else {
        scan->next += places;
    }
    scan->left -= places < scan->left ? places : scan->left;
}

struct victim *table_next(struct table_scan *scan)
{
    while (scan->left > 0) {
        size_t place = scan->next;
        uint64_t ahead = scan->active_bits >> place % ACTIVE_BITS;
        if (!(ahead & 1)) {
            advance(scan,
                    ahead ? (size_t)__builtin_ctzll(ahead) : ACTIVE_BITS - place % ACTIVE_BITS);
            continue;
        }
        advance(scan, 1);
        struct victim *victim = LOAD(scan->array->victims[place], SEQ_CST);
        if (victim)
            return victim;
    }
    return NULL;
}

static bool shows_work(struct victim *victim)
{
    struct team_list *teams = &victim->teams;
    for (struct team *team = team_first(teams); team; team = team_next(teams, team)) {
        uint64_t word = team_word(team);
        struct shares shares = shares_view(victim, team, word);
        if (word & TEAM_HAS_SHARES ? shares_show_work(&shares) : team_has_vacancy(team, word))
            return true;
    }
    struct peek oldest;
    return deque_peek(&victim->deque, &oldest) != DEQUE_QUIET;
}

bool table_shows_work(struct table *table, uint64_t active_bits)
{
    rcu_enter();
    struct table_scan scan = table_scan(table, active_bits, 0);
    struct victim *victim = table_next(&scan);
    while (victim && !shows_work(victim))
        victim = table_next(&scan);
    rcu_leave();
    return victim != NULL;
}
