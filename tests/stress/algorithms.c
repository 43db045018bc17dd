/* algorithms.c: operations whose parts are performed by an algorithm's own callbacks. */
#include "stress.h"

#include "support/check.h"

#include <stdlib.h>

enum {
    MOST_PARTS = 200,
    ELEMENT_WORDS = 1024 /* so that a few are enough to be packed by several threads */
};

SKUA_ACCUMULATE(uint32_t, count_cells, cells, part, (struct work, work)(size_t, parts))
{
    struct work own = work_part(work, part, parts);
    uint32_t before = cells[0];
    perform(own);
    cells[0] = before + work_size(own);
}

void accumulate_parts(struct work work)
{
    skua_pool *pool = random_pool(&work);
    size_t parts = random_parts(&work, rng_below(&work.rng, 8) == 0 ? MOST_PARTS : 10);
    uint32_t cells = 0;
    count_cells(pool, 0, parts, &cells, 1, work, parts);
    CHECK(cells == work_size(work));
}

struct search {
    struct work work;
    size_t parts;
    size_t first_match; /* every later part matches too */
    bool was_searched[MOST_PARTS];
};

static size_t search_parts(size_t begin, size_t end, void *arg)
{
    struct search *search = arg;
    for (; begin < end; begin++) {
        search->was_searched[begin] = true;
        perform(work_part(search->work, begin, search->parts));
        if (begin >= search->first_match)
            break;
    }
    return begin;
}

void find_among_parts(struct work work)
{
    skua_pool *pool = random_pool(&work);
    size_t parts = random_parts(&work, rng_below(&work.rng, 8) == 0 ? MOST_PARTS : 10);
    size_t first_match = rng_below(&work.rng, parts + 1);
    struct search search = {work, parts, first_match, {false}};
    CHECK(skua_find(pool, 0, parts, search_parts, &search) == first_match);
    for (size_t part = first_match + 1; part < parts; part++)
        if (!search.was_searched[part])
            perform(work_part(work, part, parts));
}

struct element {
    size_t words[ELEMENT_WORDS];
};

SKUA_PREDICATE(struct element, even, element, (struct work, work)(size_t, parts))
{
    perform(work_part(work, element.words[0], parts));
    return element.words[0] % 2 == 0;
}

void partition_parts(struct work work)
{
    skua_pool *pool = random_pool(&work);
    size_t parts = random_parts(&work, MOST_PARTS / 2);
    struct element *elements = calloc(parts, sizeof *elements);
    CHECK(elements);
    for (size_t part = 0; part < parts; part++)
        elements[part].words[0] = part;
    size_t evens = even_partition(pool, elements, parts, work, parts);
    CHECK(evens == (parts + 1) / 2);
    for (size_t i = 0; i < parts; i++)
        CHECK(elements[i].words[0] == (i < evens ? 2 * i : 2 * (i - evens) + 1));
    free(elements);
}
