/* Ordered tasks and graphs: the release of successors in src/parallel, on the whole scheduler.
 *
 * Bounds and method: as in jobs.cpp, with up to two workers, seven tasks, two keys and one job.
 */
#include "pool.hpp"

#include <utility>

extern "C" {
#include "parallel/graph_run.h"
#include "parallel/group.h"
}

namespace
{

constexpr unsigned max_tasks = 7;

struct dependency_scenario : pool_scenario {
    work tasks[max_tasks];
    work job;
    bool has_queued_job = false;
    unsigned count = 3 + model::random(max_tasks - 2);

    dependency_scenario()
    {
        prestarted = 1 + model::random(2);
        config.core_threads = config.max_threads = prestarted + 1;
        threads = clients + prestarted;
        static const int64_t costs[] = {0, 8 * MICROSECOND, MILLISECOND};
        bridge_deferring_ns = costs[model::random(3)];
    }

    void dawdle()
    {
        model::step();
        if (!has_queued_job && model::random(6) == 0) {
            has_queued_job = true; /* which calls a helper away */
            MODEL_CHECK(enqueue(job) == SKUA_OK);
        } else if (model::random(6) == 0) {
            stall();
        }
    }

    void maybe_refuse_memory()
    {
        model::os.allocation_fails_one_in = model::random(4) == 0 ? 1 + model::random(3) : 0;
    }

    void await_job()
    {
        if (has_queued_job)
            job.finished.await();
    }
};

/* The owner spawns most tasks, and an outsider or an earlier task the rest. The checker sees any
 * two conflicting accesses that are not ordered. */
struct ordered_tasks_keep_their_order : dependency_scenario {
    static constexpr unsigned key_count = 2;
    static constexpr unsigned by_owner = max_tasks;
    static constexpr unsigned by_outsider = max_tasks + 1;
    static constexpr int untouched = -1;

    skua_group *group = nullptr;
    ATOMIC(bool) opened = false;
    char data[key_count] = {};
    int modes[max_tasks][key_count];
    unsigned spawner[max_tasks];
    bool has_been_spawned[max_tasks] = {};
    bool came_earlier[max_tasks][max_tasks] = {};
    unsigned spawning[model::max_threads] = {}; /* the task, plus one */
    bool has_nested_spawns = model::random(3) == 0;

    ordered_tasks_keep_their_order()
    {
        clients = 1 + (model::random(3) == 0);
        threads = clients + prestarted;
        unsigned usual = model::random(4);
        for (unsigned i = 0; i < count; i++) {
            for (int &mode : modes[i])
                mode = int(model::random(2) == 0 ? usual : model::random(4)) + untouched;
            spawner[i] = has_nested_spawns && i > 0 && model::random(3) == 0
                             ? model::random(i)
                             : by_owner + model::random(clients);
            tasks[i].body = [this, i] { run(i); };
        }
    }

    bool conflict(unsigned a, unsigned b)
    {
        for (unsigned key = 0; key < key_count; key++)
            if (modes[a][key] != untouched && modes[b][key] != untouched &&
                (modes[a][key] != modes[b][key] || modes[a][key] == SKUA_WRITES))
                return true;
        return false;
    }

    void touch_data(unsigned index)
    {
        for (unsigned key = 0; key < key_count; key++)
            if (modes[index][key] != untouched)
                modes[index][key] == SKUA_READS ? model::reads(&data[key])
                                                : model::writes(&data[key]);
    }

    void run(unsigned index)
    {
        for (unsigned i = 0; i < count; i++) {
            if (came_earlier[index][i] && conflict(index, i))
                MODEL_CHECK(tasks[i].finished.happened);
            if (came_earlier[index][i] && !tasks[i].started.happened &&
                modes[index][0] == SKUA_UPDATES && modes[i][0] == SKUA_UPDATES)
                MODEL_REACHED("an update overtakes another");
        }
        unsigned in_spawn_of = spawning[model::thread_index()];
        if (in_spawn_of == index + 1 && !model::os.allocation_fails_one_in)
            MODEL_REACHED("a brief task runs at once");
        if (in_spawn_of != 0 && in_spawn_of != index + 1)
            MODEL_REACHED("a spawner helps");
        touch_data(index);
        spawn_those_of(index);
        dawdle();
        touch_data(index);
    }

    void spawn_those_of(unsigned parent)
    {
        for (unsigned i = 0; i < count; i++) {
            if (spawner[i] != parent)
                continue;
            skua_access accesses[key_count];
            size_t listed = 0;
            for (unsigned turn = 0, key = model::random(key_count); turn < key_count; turn++, key++)
                if (int mode = modes[i][key %= key_count]; mode != untouched)
                    accesses[listed++] = {&data[key], skua_access_mode(mode)};
            std::memcpy(came_earlier[i], has_been_spawned, sizeof has_been_spawned);
            unsigned outer = std::exchange(spawning[model::thread_index()], i + 1);
            skua_group_spawn_ordered(group, work::run_job, tasks[i].as_job().arg, 0, accesses,
                                     listed);
            spawning[model::thread_index()] = outer;
            has_been_spawned[i] = true;
            if (model::random(4) == 0)
                maybe_settle();
        }
    }

    void use(unsigned me) override
    {
        if (me == 1) {
            acquire(opened);
            spawn_those_of(by_outsider);
            return;
        }
        group = group_create(sched, nullptr, {});
        if (!has_nested_spawns)
            maybe_refuse_memory();
        publish(opened);
        spawn_those_of(by_owner);
        await_last_use();
        if (!model::os.allocation_fails_one_in && model::random(2) == 0)
            for (unsigned i = 0; i < count; i++)
                tasks[i].started.await(); /* a silent owner (P2) */
        MODEL_CHECK(skua_group_wait(group, nullptr) == SKUA_OK);
        model::os.allocation_fails_one_in = 0;
        for (unsigned i = 0; i < count; i++) {
            MODEL_CHECK(tasks[i].finished.happened);
            model::reads(&tasks[i].result);
        }
        skua_group_destroy(group);
        await_job();
    }
};
MODEL(ordered_tasks_keep_their_order, 4, 4000);

/* Twice, so that the counts must come back, and deques be too short. One node may block until
 * another that does not depend on it has started, which takes a helper. */
struct graph_runs_each_node_in_order : dependency_scenario {
    struct node_state {
        graph_runs_each_node_in_order *self;
        unsigned index;
        unsigned runs;
        char result;
    } nodes[max_tasks];
    bool follows[max_tasks][max_tasks] = {};
    event last_source_started[2];
    unsigned last_source = 0;
    bool first_blocks = model::random(3) == 0;
    unsigned round = 0;

    static int run_node(void *arg)
    {
        auto &node = *static_cast<node_state *>(arg);
        auto &self = *node.self;
        MODEL_CHECK(node.runs == self.round);
        for (unsigned i = 0; i < node.index; i++) {
            if (self.follows[node.index][i]) {
                MODEL_CHECK(self.nodes[i].runs == self.round + 1);
                model::reads(&self.nodes[i].result);
            }
        }
        if (node.index == self.last_source)
            self.last_source_started[self.round].raise();
        if (node.index == 0 && self.first_blocks)
            self.last_source_started[self.round].await();
        if (model::thread_index() != 0)
            MODEL_REACHED("a helper takes a run over");
        self.dawdle();
        model::writes(&node.result);
        node.runs++;
        return 0;
    }

    skua_graph *build_graph()
    {
        skua_graph *graph;
        MODEL_CHECK(skua_graph_create(&graph) == SKUA_OK);
        unsigned sparseness = 2 + model::random(3);
        for (unsigned i = 0; i < count; i++) {
            nodes[i] = {this, i};
            skua_graph_add(graph, nullptr, run_node, &nodes[i]);
            bool is_source = true;
            for (unsigned before = 0; before < i; before++) {
                if ((follows[i][before] = model::random(sparseness) == 0)) {
                    skua_graph_connect(graph, before, i);
                    is_source = false;
                }
            }
            last_source = is_source ? i : last_source;
        }
        return graph;
    }

    void use(unsigned) override
    {
        skua_graph *graph = build_graph();
        for (; round < 2; round++) {
            if (!first_blocks)
                maybe_refuse_memory();
            int code;
            skua_status status = graph_run(graph, sched, &code);
            model::os.allocation_fails_one_in = 0;
            MODEL_CHECK((status == SKUA_NO_RESOURCES ? graph_run(graph, sched, &code) : status) ==
                        SKUA_OK);
            for (unsigned i = 0; i < count; i++) {
                MODEL_CHECK(nodes[i].runs == round + 1);
                model::reads(&nodes[i].result);
            }
        }
        skua_graph_destroy(graph);
        await_job();
    }
};
MODEL(graph_runs_each_node_in_order, 3, 3000);

} // namespace
