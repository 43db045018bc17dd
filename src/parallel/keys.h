/* keys.h: which ordered tasks a new one must follow. For one thread at a time.
 *
 * A key's accesses form phases: one writer, or any number of readers, or of updaters. Its entry
 * remembers the last writer, and the sharers that have come since.
 *
 * Y1  A new access follows the sharers if it conflicts with them, and otherwise the writer.
 * Y2  Readers never follow updaters directly, nor these them, which would take an edge for each
 *     pair. The caller puts an empty writer between: see key_needs_separator().
 * Y3  An entry lasts while it remembers an access, so it outlasts every task that has its key.
 */
#pragma once

#include "os/memory.h"
#include "parallel/arena.h"
#include "parallel/update_lock.h"

#include <skua/group.h>

/* One task's use of one key. */
struct access {
    struct key *key;
    struct node *task;
    struct access *next;      /* sharer */
    struct access **referrer; /* in the entry or another sharer; NULL once it is forgotten */
};

#define NOT_REQUESTED UINT16_MAX

/* A mode that is not public, for writers that need not be kept apart. They share as readers do. */
#define WRITES_TOGETHER (NOT_REQUESTED - 1)

struct key {
    CACHE_ALIGNED const void *address;
    struct key *next; /* in its bucket, or among the unused */
    struct access *writer;
    struct access *sharers;
    struct key *next_requested;
    uint32_t sharer_count;
    uint16_t sharers_mode;
    uint16_t requested_mode; /* by the task that is being spawned */
    struct update_lock lock;
};

/* Empty when zeroed. */
struct keys {
    struct key **buckets;
    unsigned shift; /* from a hash to its bucket */
    struct key *unused;
    size_t count; /* of the entries, used or not */
    struct arena arena;
};

/* The keys of a task that is being spawned, each once. */
struct request {
    struct key *first;
    size_t keys;
    size_t updates;
    size_t edges; /* at most */
    size_t separators;
};

/* Make a few unused entries. False if memory has run out. */
bool keys_grow(struct keys *keys);

/* List a write of each key that is in use, of which there are at most `count`. Returns how many. */
size_t keys_write_all(const struct keys *keys, skua_access *accesses);

/* Give up a request whose keys have not been recorded. */
void keys_withdraw(struct keys *keys, struct key *first);

void keys_destroy(struct keys *keys);

static inline struct key **keys_bucket(const struct keys *keys, const void *address)
{
    return &keys->buckets[hash_address((uintptr_t)address) >> keys->shift];
}

static inline void keys_insert(struct key *key, struct key **bucket)
{
    key->next = *bucket;
    *bucket = key;
}

/* NULL if memory has run out. */
static inline struct key *keys_find_or_add(struct keys *keys, const void *address)
{
    struct key *key = keys->buckets ? *keys_bucket(keys, address) : NULL;
    while (key && key->address != address)
        key = key->next;
    if (key || (!keys->unused && !keys_grow(keys)))
        return key;
    key = keys->unused;
    keys->unused = key->next;
    key->address = address;
    keys_insert(key, keys_bucket(keys, address));
    return key;
}

static inline void keys_remove_if_unused(struct keys *keys, struct key *key)
{
    if (key->writer || key->sharers)
        return;
    struct key **link = keys_bucket(keys, key->address);
    while (*link != key)
        link = &(*link)->next;
    *link = key->next;
    keys_insert(key, &keys->unused);
}

static inline bool key_needs_separator(const struct key *key, unsigned mode)
{
    return key->sharers && mode != SKUA_WRITES && mode != key->sharers_mode;
}

/* The list of accesses that one in `mode` must follow (Y1). */
static inline struct access *key_predecessors(const struct key *key, unsigned mode)
{
    return mode == SKUA_WRITES && key->sharers ? key->sharers : key->writer;
}

/* Add what an access needs to `request`, or with SIZE_MAX as `sign` take it away. */
static inline void request_count(struct request *request, const struct key *key, unsigned mode,
                                 size_t sign)
{
    bool is_separated = key_needs_separator(key, mode);
    request->edges += sign * (mode == SKUA_WRITES && key->sharers ? key->sharer_count
                                                                  : key->writer || is_separated);
    request->separators += sign * is_separated;
    request->updates += sign * (mode == SKUA_UPDATES);
}

/* Look a key up, and add it to `request`. Each key of that must then get keys_record() and be made
 * NOT_REQUESTED, or else the request be withdrawn. NULL if memory has run out. */
static inline struct key *keys_request(struct keys *keys, skua_access access,
                                       struct request *request)
{
    struct key *key = keys_find_or_add(keys, access.key);
    if (!key)
        return NULL;
    /* Only writing covers two different modes, or one that this release does not know. */
    unsigned mode = access.mode;
    if (mode != SKUA_READS && mode != SKUA_UPDATES && mode != WRITES_TOGETHER)
        mode = SKUA_WRITES;
    if (key->requested_mode == NOT_REQUESTED) {
        key->next_requested = request->first;
        request->first = key;
        request->keys++;
    } else {
        request_count(request, key, key->requested_mode, SIZE_MAX);
        mode = mode == key->requested_mode ? mode : SKUA_WRITES;
    }
    request_count(request, key, mode, 1);
    key->requested_mode = (uint16_t)mode;
    return key;
}

/* Remember that `task` has `key`, and forget the accesses that this hides. */
static inline void keys_record(struct key *key, struct access *access, struct node *task,
                               unsigned mode)
{
    struct access *sharers = key->sharers;
    if (mode != SKUA_WRITES) {
        *access = (struct access){key, task, sharers, &key->sharers};
        if (sharers)
            sharers->referrer = &access->next;
        key->sharers = access;
        key->sharers_mode = (uint16_t)mode;
        key->sharer_count++;
        return;
    }
    for (; sharers; sharers = sharers->next)
        sharers->referrer = NULL;
    if (key->writer)
        key->writer->referrer = NULL;
    *access = (struct access){key, task, NULL, &key->writer};
    key->writer = access;
    key->sharers = NULL;
    key->sharer_count = 0;
}

/* Its task has finished. */
static inline void keys_forget(struct keys *keys, const struct access *access)
{
    struct access own = *access;
    if (!own.referrer)
        return;
    own.key->sharer_count -= own.referrer != &own.key->writer;
    *own.referrer = own.next;
    if (own.next)
        own.next->referrer = own.referrer;
    else
        keys_remove_if_unused(keys, own.key);
}
