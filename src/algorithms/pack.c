#include "algorithms/pack.h"

#include "os/compress.h"
#include "os/memory.h"

#include <string.h>

typedef uint8_t byte_lanes __attribute__((vector_size(16)));

static size_t sum_of_bytes(uint64_t bytes)
{
    const uint64_t even = UINT64_C(0x00ff00ff00ff00ff);
    return ((bytes & even) + (bytes >> 8 & even)) * UINT64_C(0x0001000100010001) >> 48;
}

/* Each lane counts for as long as it cannot overflow. */
size_t pack_count(const bool *marks, size_t count)
{
    size_t total = 0;
    size_t i = 0;
    while (count - i >= sizeof(byte_lanes)) {
        byte_lanes sums = {0};
#pragma GCC unroll 4
        for (size_t n = least((count - i) / sizeof sums, UINT8_MAX); n > 0; n--) {
            byte_lanes next;
            memcpy(&next, marks + i, sizeof next);
            sums += next;
            i += sizeof next;
        }
        uint64_t halves[2];
        memcpy(halves, &sums, sizeof halves);
        total += sum_of_bytes(halves[0]) + sum_of_bytes(halves[1]);
    }
    for (; i < count; i++)
        total += marks[i];
    return total;
}

/* Each element is stored, and overwritten by the next unless it is wanted: there is no branch to
 * mispredict. The last one must be wanted. */
static inline __attribute__((always_inline)) void pack_small(struct marked from, bool wanted,
                                                             char *out, size_t size)
{
    for (size_t i = 0; i < from.count; i++) {
        compress_prefetch(out);
        memmove(out, from.elements + i * size, size);
        out += (from.marks[i] == wanted) * size;
    }
}

static void pack_runs(struct marked from, bool wanted, char *out)
{
    const bool *end = from.marks + from.count;
    for (const bool *mark = from.marks; (mark = memchr(mark, wanted, (size_t)(end - mark)));) {
        const bool *run = mark;
        while (mark < end && *mark == wanted)
            mark++;
        size_t bytes = (size_t)(mark - run) * from.size;
        memmove(out, from.elements + (size_t)(run - from.marks) * from.size, bytes);
        out += bytes;
    }
}

/* One at least is wanted. */
static void pack_singly(struct marked from, bool wanted, char *out)
{
    from.count = (size_t)((const bool *)memrchr(from.marks, wanted, from.count) - from.marks) + 1;
    switch (from.size) {
    case 1:
        pack_small(from, wanted, out, 1);
        break;
    case 2:
        pack_small(from, wanted, out, 2);
        break;
    case 4:
        pack_small(from, wanted, out, 4);
        break;
    case 8:
        pack_small(from, wanted, out, 8);
        break;
    case 12:
        pack_small(from, wanted, out, 12);
        break;
    case 16:
        pack_small(from, wanted, out, 16);
        break;
    case 24:
        pack_small(from, wanted, out, 24);
        break;
    case 32:
        pack_small(from, wanted, out, 32);
        break;
    default:
        pack_runs(from, wanted, out);
    }
}

size_t pack(struct marked from, bool wanted, char *out, size_t first)
{
    size_t marked = pack_count(from.marks, from.count);
    size_t chosen = wanted ? marked : from.count - marked;
    if (chosen == 0)
        return 0;
    out += first * from.size;
    if (!compress_marked(from.elements, from.marks, from.count, from.size, wanted, out, chosen))
        pack_singly(from, wanted, out);
    return chosen;
}
