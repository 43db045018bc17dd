/* mpi_uts: count an Unbalanced Tree Search tree, with one pool for each MPI rank.
 *
 * Every rank walks the top of the tree, and keeps the subtrees that hash to it. Within a rank the
 * pool balances the load; nothing moves between ranks. Only the main thread calls MPI, whose errors
 * end the job by default.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "cpu_share.h"
#include "uts.h"

#include <mpi.h>
#include <skua.h>

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXIT_TROUBLE = 2,
    DEALT_DEPTH = 4 /* of the subtrees that are divided among the ranks */
};

struct search {
    const struct uts_tree *tree;
    unsigned rank;
    unsigned ranks;
    size_t threads;
    struct uts_count count;
};

/* Sizing the pool */

static unsigned threads_for_rank(void)
{
    MPI_Comm machine;
    int rank;
    int count;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &rank);
    MPI_Comm_size(machine, &count);

    struct rank_cpus own = {.usable = skua_cpu_count()};
    if (sched_getaffinity(0, sizeof own.allowed, &own.allowed) != 0)
        err(EXIT_TROUBLE, "cannot read the CPU mask, for which the limit is %d CPUs", CPU_SETSIZE);
    struct rank_cpus *all = calloc((size_t)count, sizeof *all);
    if (!all)
        errx(EXIT_TROUBLE, "out of memory");
    MPI_Allgather(&own, sizeof own, MPI_BYTE, all, sizeof own, MPI_BYTE, machine);
    MPI_Comm_free(&machine);

    unsigned threads = cpu_share(all, (unsigned)count, (unsigned)rank);
    free(all);
    return threads;
}

/* Counting */

static bool is_ours(const struct search *search, const struct uts_node *node)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < sizeof hash; i++)
        hash = hash << 8 | node->state[i];
    return node->depth > DEALT_DEPTH || hash % search->ranks == search->rank;
}

static struct uts_count count_subtree(const struct search *search, struct uts_node node);

SKUA_TASK(struct uts_count, count_children,
          (const struct search *, search)(const struct uts_node *, parent)(uint32_t,
                                                                           first)(uint32_t, end))
{
    if (end - first == 1)
        return count_subtree(search, uts_child(parent, first));
    uint32_t middle = first + (end - first) / 2;
    count_children_task upper = count_children_spawn(search, parent, middle, end);
    struct uts_count count = count_children(search, parent, first, middle);
    uts_add(&count, count_children_sync(upper));
    return count;
}

static struct uts_count count_subtree(const struct search *search, struct uts_node node)
{
    struct uts_count count = {0};
    uint32_t children = uts_child_count(search->tree, &node);
    if (is_ours(search, &node))
        count = uts_count_one(&node, children);
    else if (node.depth == DEALT_DEPTH)
        return count;
    if (children > 0)
        uts_add(&count, count_children(search, &node, 0, children));
    return count;
}

static void count_tree(void *arg)
{
    struct search *search = arg;
    search->count = count_subtree(search, uts_root(search->tree));
}

static void count_on_own_pool(struct search *search)
{
    /* The caller of skua_run() is one of these threads. SKUA_THREADS can ask for fewer. */
    skua_config config = SKUA_CONFIG_INIT;
    config.max_threads = threads_for_rank();
    skua_pool *pool;
    skua_status status = skua_pool_create(&pool, &config);
    if (status != SKUA_OK)
        errx(EXIT_TROUBLE, "cannot create the pool: %s",
             status == SKUA_INVALID ? skua_config_error(&config) : skua_strerror(status));
    search->threads = skua_loop_participants(pool, NULL);
    skua_run(pool, count_tree, search);
    skua_pool_destroy(pool);
}

/* Input and output */

static const struct uts_tree *find_tree(const char *name)
{
    static const struct {
        const char *name;
        const struct uts_tree *tree;
    } trees[] = {
        {"small-geometric", &uts_small_geometric},
        {"small-binomial", &uts_small_binomial},
        {"t1", &uts_t1},
        {"t3", &uts_t3},
    };
    for (size_t i = 0; i < sizeof trees / sizeof *trees; i++)
        if (strcmp(name, trees[i].name) == 0)
            return trees[i].tree;
    return NULL;
}

static int report(const struct search *search)
{
    const struct uts_count *own = &search->count;
    printf("rank %u: threads %zu, nodes %" PRIu64 "\n", search->rank, search->threads, own->nodes);

    struct uts_count total;
    MPI_Allreduce(&own->nodes, &total.nodes, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(&own->leaves, &total.leaves, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(&own->depth, &total.depth, 1, MPI_UINT32_T, MPI_MAX, MPI_COMM_WORLD);
    bool right = uts_is_expected(search->tree, total);
    if (search->rank == 0)
        printf("total: nodes %" PRIu64 ", leaves %" PRIu64 ", depth %" PRIu32 ", %s\n", total.nodes,
               total.leaves, total.depth, right ? "as expected" : "WRONG");
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    if (provided < MPI_THREAD_FUNNELED)
        errx(EXIT_TROUBLE, "this MPI does not allow threads");
    /* MPI may leave the stream unbuffered, and the ranks' lines would then mix. */
    static char line[BUFSIZ];
    (void)setvbuf(stdout, line, _IOLBF, sizeof line);

    int rank;
    int ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    struct search search = {
        .tree = argc == 2 ? find_tree(argv[1]) : NULL,
        .rank = (unsigned)rank,
        .ranks = (unsigned)ranks,
    };

    int status = EXIT_TROUBLE;
    if (search.tree) {
        count_on_own_pool(&search);
        status = report(&search);
    } else if (rank == 0) {
        warnx("the argument must name a tree: small-geometric, small-binomial, t1 or t3");
    }
    MPI_Finalize();
    return status;
}
