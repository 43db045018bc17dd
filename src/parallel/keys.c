#include "parallel/keys.h"

#define KEYS_PER_GROWTH 16
#define FIRST_BUCKET_BITS 6

static size_t bucket_count(const struct keys *keys)
{
    return keys->buckets ? (size_t)1 << (64 - keys->shift) : 0;
}

/* If memory has run out, the chains only get longer. */
static void add_buckets(struct keys *keys)
{
    unsigned shift = keys->buckets ? keys->shift - 2 : 64 - FIRST_BUCKET_BITS;
    struct key **grown = calloc((size_t)1 << (64 - shift), sizeof(struct key *));
    if (!grown)
        return;
    struct key **old = keys->buckets;
    size_t old_count = bucket_count(keys);
    keys->buckets = grown;
    keys->shift = shift;
    for (size_t i = 0; i < old_count; i++) {
        for (struct key *key = old[i], *next; key; key = next) {
            next = key->next;
            keys_insert(key, keys_bucket(keys, key->address));
        }
    }
    free(old);
}

bool keys_grow(struct keys *keys)
{
    if (keys->count >= bucket_count(keys))
        add_buckets(keys);
    struct key *made =
        keys->buckets ? arena_take(&keys->arena, KEYS_PER_GROWTH * sizeof *made) : NULL;
    if (!made)
        return false;
    for (size_t i = KEYS_PER_GROWTH; i-- > 0; keys->unused = &made[i])
        made[i] = (struct key){.next = keys->unused, .requested_mode = NOT_REQUESTED};
    keys->count += KEYS_PER_GROWTH;
    return true;
}

size_t keys_write_all(const struct keys *keys, skua_access *accesses)
{
    size_t count = 0;
    for (size_t i = 0; i < bucket_count(keys); i++)
        for (const struct key *key = keys->buckets[i]; key; key = key->next)
            accesses[count++] = (skua_access){key->address, SKUA_WRITES};
    return count;
}

void keys_withdraw(struct keys *keys, struct key *first)
{
    for (struct key *key = first; key; key = key->next_requested) {
        key->requested_mode = NOT_REQUESTED;
        keys_remove_if_unused(keys, key);
    }
}

void keys_destroy(struct keys *keys)
{
    free(keys->buckets);
    arena_free(&keys->arena);
}
