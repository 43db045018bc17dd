/* The choice of kernels, and those that need no vectors. They do not branch on a word either. */
#include "algorithms/word_kernels.h"

#define FEW_WORDS 12

static ALWAYS_INLINED size_t partition(char *words, size_t count, uint64_t pivot, size_t width)
{
    size_t low = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t word = word_load(words + i * width, width);
        word_store(words + i * width, word_load(words + low * width, width), width);
        word_store(words + low * width, word, width);
        low += word <= pivot;
    }
    return low;
}

static ALWAYS_INLINED struct bounds find_bounds(const char *words, size_t count, size_t width)
{
    struct bounds bounds = NO_BOUNDS;
    for (size_t i = 0; i < count; i++)
        bounds = bounds_with(bounds, word_load(words + i * width, width));
    return bounds;
}

/* Each word passes along all those before it, and leaves the lesser one behind at each step. */
static ALWAYS_INLINED void sort_few(char *words, size_t count, size_t width)
{
    for (size_t i = 1; i < count; i++) {
        uint64_t held = word_load(words + i * width, width);
        for (size_t j = 0; j < i; j++) {
            uint64_t other = word_load(words + j * width, width);
            uint64_t change = (held ^ other) & -(uint64_t)(held < other);
            word_store(words + j * width, other ^ change, width);
            held ^= change;
        }
        word_store(words + i * width, held, width);
    }
}

static ALWAYS_INLINED void recode(char *words, size_t count, struct sort_key key, bool back,
                                  size_t width)
{
    key.width = width;
    for (char *word = words; word < words + count * width; word += width) {
        uint64_t bits = word_load(word, width);
        word_store(word,
                   back ? flip_if_negative(key, bits - key.bias)
                        : flip_if_negative(key, bits) + key.bias,
                   width);
    }
}

DEFINE_WORD_KERNELS(, 4)
DEFINE_WORD_KERNELS(, 8)

static const struct word_kernels scalar[2] = {WORD_KERNELS(4, FEW_WORDS),
                                              WORD_KERNELS(8, FEW_WORDS)};

#define LIST_WORD_KERNELS(level, name) [level] = word_kernels_##name,

const struct word_kernels *word_kernels_for(size_t width)
{
    static const struct word_kernels *const by_level[] = {[VECTORS_NONE] = scalar,
                                                          EACH_VECTORS(LIST_WORD_KERNELS)};
    return &by_level[vectors_available()][width == 8];
}
