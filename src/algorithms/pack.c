#include "algorithms/pack.h"

#include "os/compress.h"
#include "os/memory.h"

#include <string.h>

#define EACH_BYTE UINT64_C(0x0101010101010101)

/* Adding whole words counts in each byte apart, for as long as no byte can overflow. */
size_t pack_count(const bool *marks, size_t count)
{
    const uint64_t even_bytes = UINT64_C(0x00ff00ff00ff00ff);
    size_t total = 0;
    size_t i = 0;
    while (count - i >= 4 * sizeof(uint64_t)) {
        uint64_t words[4];
        uint64_t sums = 0;
        for (size_t n = least((count - i) / sizeof words, UINT8_MAX / 4); n > 0; n--) {
            memcpy(words, marks + i, sizeof words);
            sums += words[0] + words[1] + words[2] + words[3];
            i += sizeof words;
        }
        uint64_t pairs = (sums & even_bytes) + (sums >> 8 & even_bytes);
        total += pairs * (EACH_BYTE & even_bytes) >> 48;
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

void pack(struct marked from, bool wanted, char *out, size_t first)
{
    const bool *last = memrchr(from.marks, wanted, from.count);
    if (!last)
        return;
    from.count = (size_t)(last - from.marks) + 1;
    out += first * from.size;
    if (compress_marked(from.elements, from.marks, from.count, from.size, wanted, out))
        return;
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
