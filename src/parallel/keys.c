#include "parallel/keys.h"

#define FIRST_BUCKET_BITS 6

static struct key **bucket_of(const struct keys *keys, const void *address)
{
    return &keys->buckets[hash_address((uintptr_t)address) >> (64 - keys->bucket_bits)];
}

static void insert(struct keys *keys, struct key *key)
{
    struct key **bucket = bucket_of(keys, key->address);
    key->next = *bucket;
    *bucket = key;
}

static size_t bucket_count(const struct keys *keys)
{
    return keys->buckets ? (size_t)1 << keys->bucket_bits : 0;
}

/* If memory has run out, the chains only get longer. */
static void grow(struct keys *keys)
{
    unsigned bits = keys->buckets ? keys->bucket_bits + 2 : FIRST_BUCKET_BITS;
    struct key **grown = calloc((size_t)1 << bits, sizeof(struct key *));
    if (!grown)
        return;
    struct key **old = keys->buckets;
    size_t old_count = bucket_count(keys);
    keys->buckets = grown;
    keys->bucket_bits = bits;
    for (size_t i = 0; i < old_count; i++) {
        for (struct key *key = old[i], *next; key; key = next) {
            next = key->next;
            insert(keys, key);
        }
    }
    free(old);
}

/* NULL if memory has run out. */
static struct key *find_or_add(struct keys *keys, const void *address)
{
    struct key *key = *bucket_of(keys, address);
    while (key && key->address != address)
        key = key->next;
    if (key)
        return key;
    if ((key = keys->unused))
        keys->unused = key->next;
    else if ((key = arena_take(&keys->arena, sizeof *key)))
        *key = (struct key){0};
    else
        return NULL;
    key->address = address;
    insert(keys, key);
    keys->count++;
    return key;
}

static void remove_if_unused(struct keys *keys, struct key *key)
{
    if (key->writer || key->sharers)
        return;
    struct key **link = bucket_of(keys, key->address);
    while (*link != key)
        link = &(*link)->next;
    *link = key->next;
    key->next = keys->unused;
    keys->unused = key;
    keys->count--;
}

bool keys_request(struct keys *keys, const skua_access *accesses, size_t count,
                  struct request *request)
{
    *request = (struct request){0};
    for (size_t i = 0; i < count; i++) {
        if (2 * keys->count >= bucket_count(keys))
            grow(keys);
        struct key *key = keys->buckets ? find_or_add(keys, accesses[i].key) : NULL;
        if (!key) {
            keys_withdraw(keys, request);
            return false;
        }
        /* Only writing covers two different modes, or one that this release does not know. */
        skua_access_mode mode = accesses[i].mode;
        bool is_known = mode == SKUA_READS || mode == SKUA_UPDATES;
        bool differs = key->is_requested && key->requested_mode != mode;
        key->requested_mode = (uint8_t)(is_known && !differs ? mode : SKUA_WRITES);
        if (!key->is_requested) {
            key->is_requested = true;
            key->next_requested = request->first;
            request->first = key;
            request->keys++;
        }
    }
    for (struct key *key = request->first; key; key = key->next_requested) {
        key->is_requested = false;
        if (key->requested_mode == SKUA_WRITES && key->sharers)
            request->edges += key->sharer_count;
        else
            request->edges += key->writer || key_needs_separator(key);
        request->separators += key_needs_separator(key);
    }
    return true;
}

void keys_withdraw(struct keys *keys, const struct request *request)
{
    for (struct key *key = request->first; key; key = key->next_requested) {
        key->is_requested = false;
        remove_if_unused(keys, key);
    }
}

void keys_record(struct access *access, skua_access_mode mode)
{
    struct key *key = access->key;
    if (mode == SKUA_WRITES) {
        for (struct access *sharer = key->sharers; sharer; sharer = sharer->next)
            sharer->referrer = NULL;
        if (key->writer)
            key->writer->referrer = NULL;
        key->writer = key->sharers = NULL;
        key->sharer_count = 0;
    } else {
        key->sharers_mode = (uint8_t)mode;
        key->sharer_count++;
    }
    access->referrer = mode == SKUA_WRITES ? &key->writer : &key->sharers;
    access->next = *access->referrer;
    if (access->next)
        access->next->referrer = &access->next;
    *access->referrer = access;
}

void keys_forget(struct keys *keys, struct access *access)
{
    if (!access->referrer)
        return;
    struct key *key = access->key;
    key->sharer_count -= access != key->writer;
    *access->referrer = access->next;
    if (access->next)
        access->next->referrer = access->referrer;
    remove_if_unused(keys, key);
}

void keys_destroy(struct keys *keys)
{
    free(keys->buckets);
    arena_free(&keys->arena);
}
