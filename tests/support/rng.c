#include "support/rng.h"

#include "support/check.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static struct rng rng_from(uint64_t seed)
{
    return (struct rng){
        {(unsigned short)seed, (unsigned short)(seed >> 16), (unsigned short)(seed >> 32)}};
}

static uint64_t choose_seed(void)
{
    const char *text = secure_getenv("SKUA_TEST_SEED");
    if (!text) {
        uint32_t fresh = 0;
        CHECK(getentropy(&fresh, sizeof fresh) == 0);
        return fresh;
    }
    char *end = NULL;
    errno = 0;
    uint64_t seed = strtoull(text, &end, 10);
    if (errno != 0 || end == text || *end != '\0')
        FAIL("SKUA_TEST_SEED must be a number, not '%s'", text);
    return seed;
}

struct rng rng_seeded_for(const char *user)
{
    uint64_t seed = choose_seed();
    (void)fprintf(stderr, "%s: SKUA_TEST_SEED=%" PRIu64 "\n", user, seed);
    return rng_from(seed);
}

struct rng rng_split(struct rng *parent)
{
    return rng_from(rng_next(parent));
}

/* jrand48() sets up shared constants on its first call; this form keeps them on the stack. */
static uint64_t next_32_bits(struct rng *rng)
{
    struct drand48_data constants = {0};
    long bits = 0;
    jrand48_r(rng->state, &constants, &bits);
    return (uint32_t)bits;
}

uint64_t rng_next(struct rng *rng)
{
    uint64_t high = next_32_bits(rng);
    return high << 32 | next_32_bits(rng);
}

uint64_t rng_below(struct rng *rng, uint64_t bound)
{
    CHECK(bound != 0);
    return rng_next(rng) % bound;
}
