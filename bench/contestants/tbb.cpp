/* tbb.cpp: oneTBB, with its parallel algorithms, flow graph, task_group and task_arena::enqueue. */
#include "contestants/inlined_sort.hpp"
#include "contestants/recursions.h"
#include "workloads/kernels.h"
#include "workloads/selection_kernels.h"

#include <functional>
#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/parallel_reduce.h>
#include <oneapi/tbb/parallel_scan.h>
#include <oneapi/tbb/parallel_sort.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <vector>

/* Null when the implicit arena will do, which is cheaper to enter. */
static tbb::task_arena *arena;
static int threads;

static void start(const trial *trial)
{
    /* The limit counts one outside thread, whether or not it works. */
    const unsigned callers = trial->caller_works ? 1 : 0;
    static const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                           trial->threads + 1 - callers);
    threads = static_cast<int>(trial->threads);
    if (!trial->caller_works || threads > tbb::info::default_concurrency()) {
        static tbb::task_arena sized(threads, callers);
        sized.initialize();
        arena = &sized;
    }
}

/* Arenas are oneTBB's pools, though they draw on the same threads. */
static void next_pool()
{
    static tbb::task_arena second(threads);
    static tbb::task_arena *const first = arena;
    arena = arena == first ? &second : first;
}

template <typename Work> static void in_arena(const Work &work)
{
    if (arena != nullptr)
        arena->execute(work);
    else
        work();
}

static void enter(task_fn *root, void *arg)
{
    in_arena([=] { root(arg); });
}

FORK_INLINE void fork_two(task_fn *fn, void *spawned, void *called)
{
    tbb::parallel_invoke([=] { fn(spawned); }, [=] { fn(called); });
}

/* parallel_invoke is a little faster for two calls, but by halves it doubles skynet's time. */
FORK_INLINE void fork_all(task_fn *fn, char *args, size_t size, size_t count)
{
    tbb::task_group group;
    for (size_t i = 0; i < count - 1; i++)
        group.run([fn, arg = args + i * size] { fn(arg); });
    fn(args + (count - 1) * size);
    group.wait();
}

using range = tbb::blocked_range<size_t>;

static void loop(size_t count, range_fn *body, void *arg)
{
    in_arena([=] {
        tbb::parallel_for(range(0, count),
                          [=](const range &part) { body(part.begin(), part.end(), arg); });
    });
}

static double sum_loop(size_t count, sum_fn *body, void *arg)
{
    const auto fold = [=](const range &part, double sum) {
        return sum + body(part.begin(), part.end(), arg);
    };
    double total = 0;
    in_arena([&] { total = tbb::parallel_reduce(range(0, count), 0.0, fold, std::plus<>()); });
    return total;
}

static uint32_t reduce(const uint32_t *in, size_t count)
{
    const auto fold = [=](const range &part, uint32_t sum) {
        return add_items(part.begin(), part.end(), in, sum);
    };
    uint32_t total = 0;
    in_arena([&] { total = tbb::parallel_reduce(range(0, count), 0U, fold, std::plus<>()); });
    return total;
}

static void scan(const uint32_t *in, uint32_t *out, size_t count)
{
    const auto pass = [=](const range &part, uint32_t sum, bool is_final) {
        return is_final ? scan_items(part.begin(), part.end(), in, out, sum)
                        : add_items(part.begin(), part.end(), in, sum);
    };
    in_arena([&] { tbb::parallel_scan(range(0, count), 0U, pass, std::plus<>()); });
}

/* parallel_sort needs the type. */
template <size_t size>
static void sort_sized(void *base, size_t count, compare_fn *compare, void *arg)
{
    struct alignas(size < 8 ? size : 8) element {
        char bytes[size];
    };
    auto *items = static_cast<element *>(base);
    const auto less = [=](const element &a, const element &b) { return compare(&a, &b, arg) < 0; };
    in_arena([&] { tbb::parallel_sort(items, items + count, less); });
}

static void sort(void *base, size_t count, size_t size, compare_fn *compare, void *arg)
{
#define SORT_IF(known)   \
    if (size == (known)) \
        sort_sized<known>(base, count, compare, arg);
    EACH_COMPARED_SIZE(SORT_IF)
}

static void sort_inlined(elements all)
{
    with_inlined_comparison(all, [](auto *begin, auto *end, auto less) {
        in_arena([&] { tbb::parallel_sort(begin, end, less); });
    });
}

static size_t filter(const uint32_t *in, size_t count, uint32_t *out)
{
    const auto pass = [=](const range &part, size_t kept, bool is_final) {
        return kept + (is_final ? copy_kept(part.begin(), part.end(), in, out + kept)
                                : count_kept(part.begin(), part.end(), in));
    };
    size_t total = 0;
    in_arena([&] { total = tbb::parallel_scan(range(0, count), size_t{0}, pass, std::plus<>()); });
    return total;
}

/* Cancelling would also drop lower ranges, so those above a match are skipped instead. */
static size_t find(const uint32_t *in, size_t count, uint32_t wanted)
{
    size_t lowest = count;
    const auto search = [&](const range &part) {
        find_in_tile(part.begin(), part.end(), in, wanted, &lowest);
    };
    in_arena([&] { tbb::parallel_for(range(0, count, 1024), search); });
    return lowest;
}

/* This form of body is split only when a range is stolen. */
struct bin_counter {
    const uint32_t *in;
    uint32_t counts[BINS] = {};

    explicit bin_counter(const uint32_t *items) : in(items)
    {
    }
    bin_counter(const bin_counter &other, tbb::split /*tag*/) : in(other.in)
    {
    }
    void operator()(const range &part)
    {
        count_bins(part.begin(), part.end(), in, counts);
    }
    void join(const bin_counter &other)
    {
        add_bins(counts, other.counts);
    }
};

static void histogram(const uint32_t *in, size_t count, uint32_t *counts)
{
    bin_counter counter(in);
    in_arena([&] { tbb::parallel_reduce(range(0, count, 1024), counter); });
    add_bins(counts, counter.counts);
}

static void group(job_fn *task, uint32_t *items, size_t count)
{
    in_arena([=] {
        tbb::task_group tasks;
        for (size_t i = 0; i < count; i++)
            tasks.run([task, item = &items[i]] { task(item); });
        tasks.wait();
    });
}

/* A dependence graph, as oneTBB's guide builds one. It runs in the arena that it was made in. */
struct dependence_graph {
    using message = tbb::flow::continue_msg;
    tbb::flow::graph graph;
    std::vector<tbb::flow::continue_node<message>> nodes;
    std::vector<size_t> roots;

    explicit dependence_graph(const dag *dag)
    {
        nodes.reserve(dag->count);
        for (size_t i = 0; i < dag->count; i++) {
            dag_node *node = &dag->nodes[i];
            nodes.emplace_back(graph, [visit = dag->visit, node](const message &) { visit(node); });
            for (uint32_t edge = 0; edge < node->predecessor_count; edge++)
                tbb::flow::make_edge(nodes[node->predecessors[edge]], nodes[i]);
            if (node->predecessor_count == 0)
                roots.push_back(i);
        }
    }
};

static void *build_graph(const dag *dag)
{
    dependence_graph *built = nullptr;
    in_arena([&] { built = new dependence_graph(dag); });
    return built;
}

static void run_graph(void *graph)
{
    auto *built = static_cast<dependence_graph *>(graph);
    in_arena([=] {
        for (const size_t root : built->roots)
            built->nodes[root].try_put({});
        built->graph.wait_for_all();
    });
}

static void destroy_graph(void *graph)
{
    delete static_cast<dependence_graph *>(graph);
}

/* Tokens point into a ring, so none is copied. Neighbours go to different threads. */
static uint64_t stream(const flow *flow)
{
    struct alignas(64) token {
        costly_item item;
    };
    std::vector<token> ring(flow->window);
    alignas(64) size_t made = 0;
    alignas(64) uint64_t checksum = 0;

    const auto make = [&](tbb::flow_control &control) {
        costly_item *item = &ring[made % ring.size()].item;
        if (made == flow->items)
            control.stop();
        else
            *item = flow_item(flow, made++);
        return item;
    };
    const auto map = [](costly_item *item) {
        visit_items(0, 1, item);
        return item;
    };
    const auto fold = [&](const costly_item *item) { checksum = flow_fold(checksum, item); };

    in_arena([&] {
        tbb::parallel_pipeline(
            flow->window,
            tbb::make_filter<void, costly_item *>(tbb::filter_mode::serial_in_order, make) &
                tbb::make_filter<costly_item *, costly_item *>(tbb::filter_mode::parallel, map) &
                tbb::make_filter<costly_item *, void>(tbb::filter_mode::serial_in_order, fold));
    });
    return checksum;
}

/* An item fits in a pointer, so oneTBB passes it by value and allocates nothing for it. */
static void run_pipeline(pipeline *pipeline)
{
    using mode = tbb::filter_mode;
    const mode modes[] = {mode::parallel, mode::serial_in_order, mode::serial_out_of_order};
    alignas(64) size_t made = 0;
    const auto read = [&](tbb::flow_control &control) -> uint64_t {
        if (made < pipeline->items)
            return pipeline_step(&pipeline->reader, made++);
        control.stop();
        return 0;
    };
    auto chain = tbb::make_filter<void, uint64_t>(mode::serial_in_order, read);
    pipeline_stage *last = &pipeline->stages[pipeline->stage_count - 1];
    for (pipeline_stage *stage = pipeline->stages; stage != last; stage++) {
        const auto step = [stage](uint64_t item) { return pipeline_step(stage, item); };
        chain = chain & tbb::make_filter<uint64_t, uint64_t>(modes[stage->kind], step);
    }
    const auto write = [last](uint64_t item) { pipeline_step(last, item); };
    const auto whole = chain & tbb::make_filter<uint64_t, void>(modes[last->kind], write);
    in_arena([&] { tbb::parallel_pipeline(pipeline->window, whole); });
}

static void execute(job_fn *job, void *arg)
{
    arena->enqueue([=] { job(arg); });
}

contestant this_contestant()
{
    contestant self{};
    self.start = start;
    self.next_pool = next_pool;
    self.enter = enter;
    self.loop = loop;
    self.callers_share_loops = true;
    self.sum = sum_loop;
    self.reduce = reduce;
    self.scan = scan;
    self.filter = filter;
    self.find = find;
    self.histogram = histogram;
    self.sort = sort;
    self.sort_inlined = sort_inlined;
    self.group = group;
    self.build_graph = build_graph;
    self.run_graph = run_graph;
    self.destroy_graph = destroy_graph;
    self.stream = stream;
    self.pipeline = run_pipeline;
    self.execute = execute;
    self.jobs_can_fork = true;
    return with_recursions(self);
}
