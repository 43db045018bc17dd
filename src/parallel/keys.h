/* keys.h: which of a group's ordered tasks a new one must follow. For one thread at a time.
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

struct key {
    CACHE_ALIGNED const void *address;
    struct key *next; /* in its bucket, or among the unused */
    struct access *writer;
    struct access *sharers;
    struct key *next_requested;
    uint32_t sharer_count;
    uint8_t sharers_mode;
    uint8_t requested_mode;
    bool is_requested;
    struct update_lock lock;
};

/* Empty when zeroed. */
struct keys {
    struct key **buckets;
    unsigned bucket_bits;
    size_t count;
    struct key *unused;
    struct arena arena;
};

/* The keys of a task that is being spawned, each once. */
struct request {
    struct key *first;
    size_t keys;
    size_t edges; /* at most */
    size_t separators;
};

/* Look the keys up. Each must then get keys_record(), or else the request keys_withdraw(). False if
 * memory has run out. */
bool keys_request(struct keys *keys, const skua_access *accesses, size_t count,
                  struct request *request);

void keys_withdraw(struct keys *keys, const struct request *request);

static inline bool key_needs_separator(const struct key *key)
{
    return key->sharers && key->requested_mode != SKUA_WRITES &&
           key->requested_mode != key->sharers_mode;
}

/* The list of accesses that one in `mode` must follow (Y1). */
static inline struct access *key_predecessors(const struct key *key, skua_access_mode mode)
{
    return mode == SKUA_WRITES && key->sharers ? key->sharers : key->writer;
}

/* Remember `access`, whose key and task are set, and forget those that it hides. */
void keys_record(struct access *access, skua_access_mode mode);

/* Its task has finished. */
void keys_forget(struct keys *keys, struct access *access);

void keys_destroy(struct keys *keys);
