#include "deque/chunks.h"

#include "os/memory.h"

#ifndef FIRST_DIRECTORY_SIZE
#define FIRST_DIRECTORY_SIZE 4
#endif

struct chunk {
    /* The last one holds no task. It gives an index to a cursor that has reached the end. */
    slot slots[CHUNK_SLOTS + 1];
    ATOMIC(unsigned) spent;
    struct chunk *next_unused;
    struct chunk *next_owned;
    struct chunks *home;
    unsigned char *annexes; /* or NULL */
};

struct directory {
    struct retired retired;
    struct directory *outgrown; /* together, smaller than this one */
    struct chunk *owned;
    uint64_t size;
    ATOMIC(struct chunk *) entries[];
};

static uint64_t place(const struct directory *directory, uint64_t index)
{
    return index / CHUNK_SLOTS & (directory->size - 1);
}

static struct chunk *chunk_of(slot *member)
{
    /* relaxed: the caller holds the slot, so its index cannot change. */
    uint64_t offset = (LOAD(member->state, RELAXED) >> TAG_BITS) % CHUNK_SLOTS;
    return (struct chunk *)(member - offset);
}

struct chunks *chunks_of(slot *member)
{
    return chunk_of(member)->home;
}

unsigned char *chunks_annex(slot *member)
{
    struct chunk *chunk = chunk_of(member);
    if (!chunk->annexes) {
        size_t bytes = (size_t)CHUNK_SLOTS * SKUA_TASK_BYTES;
        chunk->annexes = chunk->home->is_fixed ? NULL : (unsigned char *)memory_lines(bytes);
        if (!chunk->annexes)
            return NULL;
        chunk->home->bytes += bytes;
    }
    return chunk->annexes + (member - chunk->slots) * SKUA_TASK_BYTES;
}

slot *chunks_find(struct chunks *chunks, uint64_t index, enum slot_phase phase)
{
    /* acquire, twice: pair with grow() and chunks_provide(), so that memory which is newer than
     * the index that we were given is at least initialised. */
    struct directory *directory = LOAD(chunks->directory, ACQUIRE);
    if (!directory)
        return NULL;
    struct chunk *chunk = LOAD(directory->entries[place(directory, index)], ACQUIRE);
    if (!chunk)
        return NULL;
    slot *found = &chunk->slots[index % CHUNK_SLOTS];
    /* relaxed: a thief learnt of `index` through the bottom, which ordered the slot's writes. */
    return LOAD(found->state, RELAXED) == tagged(index, phase) ? found : NULL;
}

static void dispose(struct retired *retired)
{
    struct directory *directory = CONTAINER_OF(retired, struct directory, retired);
    while (directory->owned) {
        struct chunk *chunk = directory->owned;
        directory->owned = chunk->next_owned;
        free(chunk->annexes);
        free(chunk);
    }
    while (directory) {
        struct directory *outgrown = directory->outgrown;
        free(directory);
        directory = outgrown;
    }
}

static struct directory *grow(struct chunks *chunks, struct directory *old, uint64_t top)
{
    uint64_t size = old ? old->size * 2 : FIRST_DIRECTORY_SIZE;
    size_t bytes = sizeof(struct directory) + size * sizeof(ATOMIC(struct chunk *));
    struct directory *grown = chunks->is_fixed ? NULL : (struct directory *)memory_lines(bytes);
    if (!grown)
        return NULL;
    chunks->bytes += bytes;
    grown->retired.dispose = dispose;
    grown->outgrown = old;
    grown->owned = old ? old->owned : NULL;
    grown->size = size;
    /* relaxed: only the owner writes entries, and the store below publishes them. */
    for (uint64_t i = 0; old && i < old->size; i++) {
        uint64_t index = top + i * CHUNK_SLOTS;
        STORE(grown->entries[place(grown, index)], LOAD(old->entries[place(old, index)], RELAXED),
              RELAXED);
    }
    /* release: pairs with chunks_find(). */
    STORE(chunks->directory, grown, RELEASE);
    return grown;
}

static struct chunk *make_chunk(struct chunks *chunks, struct directory *directory)
{
    struct chunk *chunk = chunks->is_fixed ? NULL : (struct chunk *)memory_lines(sizeof *chunk);
    if (chunk) {
        chunk->home = chunks;
        chunk->next_owned = directory->owned;
        directory->owned = chunk;
        chunks->bytes += sizeof *chunk;
    }
    return chunk;
}

static struct chunk *obtain(struct chunks *chunks, struct directory *directory)
{
    /* acquire: pairs with the push in recycle(). With one popper there is no ABA. */
    struct chunk *chunk = LOAD(chunks->unused, ACQUIRE);
    while (chunk && !CAS(chunks->unused, chunk, chunk->next_unused, ACQUIRE))
        continue;
    return chunk ? chunk : make_chunk(chunks, directory);
}

slot *chunks_provide(struct chunks *chunks, uint64_t top, uint64_t bottom)
{
    slot *ready = chunks_find(chunks, bottom, SLOT_QUEUED);
    if (ready)
        return ready;

    /* relaxed: only the owner writes it. */
    struct directory *directory = LOAD(chunks->directory, RELAXED);
    uint64_t first = top - top % CHUNK_SLOTS;
    if (!directory || (bottom - first) / CHUNK_SLOTS >= directory->size)
        directory = grow(chunks, directory, first);
    struct chunk *chunk = directory ? obtain(chunks, directory) : NULL;
    if (!chunk)
        return NULL;

    /* relaxed: the store below publishes these, and to a stale reader any index is wrong (C1). */
    STORE(chunk->spent, 0, RELAXED);
    for (uint64_t i = 0; i <= CHUNK_SLOTS; i++)
        STORE(chunk->slots[i].state, tagged(bottom + i, SLOT_QUEUED), RELAXED);
    /* release: pairs with chunks_find(). */
    STORE(directory->entries[place(directory, bottom)], chunk, RELEASE);
    return chunk->slots;
}

static void recycle(struct chunks *chunks, struct chunk *chunk)
{
    /* release: pairs with obtain(). The load only guesses. */
    chunk->next_unused = LOAD(chunks->unused, RELAXED);
    while (!CAS(chunks->unused, chunk->next_unused, chunk, RELEASE))
        continue;
}

void chunks_spend(struct chunks *chunks, slot *first, unsigned count)
{
    struct chunk *chunk = chunk_of(first);
    /* acq_rel: pairs with itself, so that every user of the chunk has left before its reuse. */
    if (FETCH_ADD(chunk->spent, count, ACQ_REL) + count == CHUNK_SLOTS)
        recycle(chunks, chunk);
}

void chunks_spend_alone(struct chunks *chunks, slot *member)
{
    /* relaxed: nobody else counts. */
    struct chunk *chunk = chunk_of(member);
    unsigned spent = LOAD(chunk->spent, RELAXED) + 1;
    STORE(chunk->spent, spent, RELAXED);
    if (spent == CHUNK_SLOTS)
        recycle(chunks, chunk);
}

void chunks_revive(struct chunks *chunks, uint64_t index)
{
    slot *done = chunks_find(chunks, index, SLOT_DONE);
    if (!done)
        return;
    /* relaxed: no thief ever had this slot, and the next push publishes it. */
    struct chunk *chunk = chunk_of(done);
    if (LOAD(chunk->spent, RELAXED) == CHUNK_SLOTS)
        return; /* waiting to be reused (C2) */
    FETCH_SUB(chunk->spent, 1, RELAXED);
    STORE(done->state, tagged(index, SLOT_QUEUED), RELAXED);
}

void chunks_fix(struct chunks *chunks, size_t count)
{
    /* relaxed: only the owner writes it. */
    struct directory *directory = LOAD(chunks->directory, RELAXED);
    if (!directory && count > 0)
        directory = grow(chunks, NULL, 0);
    for (struct chunk *made; directory && chunks->bytes < count * sizeof *made &&
                             (made = make_chunk(chunks, directory));)
        recycle(chunks, made);
    chunks->is_fixed = true;
}

struct retired *chunks_shed(struct chunks *chunks)
{
    /* relaxed: the grace period orders these before the memory is freed. */
    struct directory *directory = EXCHANGE(chunks->directory, NULL, RELAXED);
    STORE(chunks->unused, NULL, RELAXED);
    chunks->bytes = 0;
    return directory ? &directory->retired : NULL;
}
