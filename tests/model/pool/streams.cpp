/* Streams: src/parallel/stream*.c, on the whole scheduler.
 *
 * Bounds and method: as in jobs.cpp, with up to three workers, ten items, four stages and two jobs.
 */
#include "pool.hpp"

#include <algorithm>

extern "C" {
#include "parallel/stream.h"
}

namespace
{

constexpr unsigned max_items = 10;
constexpr int failure = 7;

/* Some maps queue a job, which calls a helper away. One may block until every other item that must
 * be delivered has started, so that an item which is left in its range is a deadlock (M4). */
struct stream_delivers_each_item_once : pool_scenario {
    work items[max_items];
    work jobs[2];
    skua_stream_config stages = SKUA_STREAM_CONFIG_INIT;
    skua_stream *stream = nullptr;
    unsigned count = 3 + model::random(max_items - 2);
    unsigned blocker = model::random(count + 2);
    unsigned failing = model::random(4 * count);
    unsigned jobs_queued = 0;
    unsigned delivered = 0;
    unsigned released = 0;
    unsigned scratches = 0;

    stream_delivers_each_item_once()
    {
        prestarted = 1 + model::random(3);
        config.core_threads = config.max_threads = prestarted + 1;
        threads = clients + prestarted;
        stages.map = map;
        stages.deliver = deliver;
        stages.release = [](void *, void *) { own().released++; };
        stages.release_scratch = [](void *scratch, void *) {
            model::writes(scratch);
            own().scratches++;
        };
        stages.scratch_size = 1;
        stages.max_participants = model::random(2) == 0 ? 0 : 2 + model::random(2);
        stages.window = 96; /* for batches of six or more */
    }

    static stream_delivers_each_item_once &own()
    {
        return static_cast<stream_delivers_each_item_once &>(self());
    }

    virtual void carry_on(unsigned index)
    {
        model::step();
        if (jobs_queued < 2 && model::random(4) == 0)
            MODEL_CHECK(enqueue(jobs[jobs_queued++]) == SKUA_OK);
        if (index != blocker)
            return;
        for (unsigned i = 0; i < count && i <= failing; i++)
            items[i].started.await();
        if (index + 2 < count && items[index + 2].finished.happened &&
            !items[index + 1].finished.happened)
            MODEL_REACHED("later items overtake those behind a slow one");
    }

    static int map(void *item, void *scratch, void *)
    {
        unsigned index = static_cast<work *>(item) - own().items;
        model::writes(scratch);
        own().items[index].body = [index] { own().carry_on(index); };
        own().items[index].run();
        model::writes(scratch);
        return index == own().failing ? failure : 0;
    }

    static int deliver(void *item, void *)
    {
        work &expected = own().items[own().delivered++];
        MODEL_CHECK(item == &expected && expected.finished.happened && model::thread_index() == 0);
        model::reads(&expected.result);
        return 0;
    }

    /* True if it was accepted. */
    virtual bool push(work &item)
    {
        model::writes(&item.argument);
        return skua_stream_push(stream, &item) == SKUA_OK;
    }

    virtual void before_flush()
    {
    }

    void use(unsigned) override
    {
        MODEL_CHECK((stream = stream_create(sched, &stages, {})));
        unsigned pushed = 0;
        while (pushed < count && push(items[pushed]))
            pushed++;
        before_flush();
        int code;
        MODEL_CHECK(skua_stream_flush(stream, &code) == (failing < count ? SKUA_FAILED : SKUA_OK));
        MODEL_CHECK(delivered == (failing < count ? failing : count) && released == pushed);
        skua_stream_destroy(stream);
        MODEL_CHECK(scratches <= (stages.max_participants ? stages.max_participants : threads));
        for (unsigned i = 0; i < jobs_queued; i++)
            jobs[i].finished.await();
    }
};
MODEL(stream_delivers_each_item_once, 5, 2500);

/* The helpers must find every item without the creator. */
struct stream_maps_while_its_creator_is_away : stream_delivers_each_item_once {
    stream_maps_while_its_creator_is_away()
    {
        prestarted = 2 + model::random(2);
        config.core_threads = config.max_threads = prestarted + 1;
        threads = clients + prestarted;
        stages.max_participants = model::random(2) == 0 ? 0 : 3;
        failing = max_items;
    }

    void before_flush() override
    {
        for (unsigned i = 0; i < count; i++)
            items[i].started.await();
    }
};
MODEL(stream_maps_while_its_creator_is_away, 5, 2500);

/* The only helper claims two items and blocks in the first, just as the creator runs out of work.
 * The creator must find the second (M4). */
struct claim_meets_a_withdrawal : stream_delivers_each_item_once {
    event all_pushed;

    claim_meets_a_withdrawal()
    {
        prestarted = 1;
        config.core_threads = config.max_threads = 2;
        threads = clients + prestarted;
        count = 4;
        failing = max_items;
    }

    void carry_on(unsigned index) override
    {
        if (index == 0)
            all_pushed.await();
        if (index == 1 && model::thread_index() != 0)
            items[2].started.await();
    }

    void before_flush() override
    {
        items[0].started.await();
        all_pushed.raise();
        dally(24);
    }
};
MODEL(claim_meets_a_withdrawal, 5, 4000);

/* The only helper runs out of work just as the next item is pushed (T1). */
struct push_meets_a_withdrawal : stream_delivers_each_item_once {
    push_meets_a_withdrawal()
    {
        prestarted = 1;
        config.core_threads = config.max_threads = 2;
        threads = clients + prestarted;
        model::allow_early_seq_cst_loads();
        count = 4;
        failing = max_items;
    }

    void carry_on(unsigned) override
    {
    }

    bool push(work &item) override
    {
        dally(12);
        MODEL_CHECK(stream_delivers_each_item_once::push(item));
        item.started.await();
        return true;
    }
};
MODEL(push_meets_a_withdrawal, 5, 2000);

/* Places and reports are used again (M3). */
struct stream_goes_round_its_window : stream_delivers_each_item_once {
    stream_goes_round_its_window()
    {
        stages.window = 1 + model::random(4);
        blocker = max_items;
    }
};
MODEL(stream_goes_round_its_window, 5, 1000);

/* --- Pipelines --- */

/* Stages of random modes, in a window that may go round. Up to two calls fail (M6), and some queue
 * a job, which calls a helper away from its stage (M7). */
struct pipeline_passes_each_item_in_turn : pool_scenario {
    static constexpr unsigned max_stages = 4;

    struct item {
        unsigned stages_passed = 0;
        event through;
    };

    item items[max_items];
    work jobs[2];
    skua_stage stages[max_stages] = {};
    unsigned calls[max_stages] = {}; /* of the serial ones */
    unsigned failing[max_stages] = {max_items, max_items, max_items, max_items};
    skua_stream_config pipeline = SKUA_STREAM_CONFIG_INIT;
    skua_stream *stream = nullptr;
    unsigned count = 2 + model::random(6);
    unsigned jobs_queued = 0;
    unsigned delivered = 0;
    unsigned released = 0;

    pipeline_passes_each_item_in_turn()
    {
        use_workers(1 + model::random(3));
        pipeline.stages = stages;
        pipeline.stage_count = 1 + model::random(max_stages);
        for (unsigned i = 0; i < max_stages; i++) {
            stages[i].fn = run_stage;
            stages[i].arg = &stages[i];
            stages[i].mode = static_cast<skua_stage_mode>(model::random(4) % 3);
        }
        for (unsigned left = model::random(2) * 2; left > 0; left--)
            failing[model::random(pipeline.stage_count)] = model::random(count);
        pipeline.deliver = deliver;
        pipeline.release = [](void *item, void *) {
            model::writes(item);
            own().released++;
        };
        pipeline.window = model::random(2) == 0 ? 96 : 1 + model::random(4);
    }

    void use_workers(unsigned workers)
    {
        prestarted = workers;
        config.core_threads = config.max_threads = prestarted + 1;
        threads = clients + prestarted;
    }

    void use_stages(std::initializer_list<skua_stage_mode> modes)
    {
        pipeline.stage_count = 0;
        for (skua_stage_mode mode : modes)
            stages[pipeline.stage_count++].mode = mode;
        std::fill(failing, failing + max_stages, max_items);
    }

    static pipeline_passes_each_item_in_turn &own()
    {
        return static_cast<pipeline_passes_each_item_in_turn &>(self());
    }

    virtual int pass(unsigned index, unsigned stage)
    {
        model::writes(&items[index]);
        MODEL_CHECK(items[index].stages_passed++ == stage);
        if (stages[stage].mode != SKUA_PARALLEL) {
            model::writes(&calls[stage]);
            bool is_in_order = index == calls[stage]++;
            MODEL_CHECK(stages[stage].mode == SKUA_SERIAL_ANY_ORDER ||
                        (is_in_order && index <= failing[stage]));
            if (!is_in_order)
                MODEL_REACHED("a serial stage takes items out of order");
        }
        model::step();
        if (jobs_queued < 2 && model::random(16) == 0)
            MODEL_CHECK(enqueue(jobs[jobs_queued++]) == SKUA_OK);
        if (stage + 1 == pipeline.stage_count)
            items[index].through.raise();
        model::writes(&items[index]);
        return index == failing[stage] ? failure + index : 0;
    }

    static int run_stage(void *each, void *, void *stage)
    {
        return own().pass(static_cast<item *>(each) - own().items,
                          static_cast<skua_stage *>(stage) - own().stages);
    }

    static int deliver(void *each, void *)
    {
        item &expected = own().items[own().delivered++];
        model::reads(each);
        MODEL_CHECK(each == &expected && expected.stages_passed == own().pipeline.stage_count);
        return 0;
    }

    virtual void after_push(unsigned)
    {
    }

    void use(unsigned) override
    {
        MODEL_CHECK((stream = stream_create(sched, &pipeline, {})));
        unsigned pushed = 0;
        for (; pushed < count; after_push(pushed++)) {
            model::writes(&items[pushed]);
            if (skua_stream_push(stream, &items[pushed]) != SKUA_OK)
                break;
        }
        unsigned good = std::min(count, *std::min_element(failing, failing + max_stages));
        int code;
        MODEL_CHECK(skua_stream_flush(stream, &code) == (good < count ? SKUA_FAILED : SKUA_OK));
        MODEL_CHECK(delivered == good && released == pushed &&
                    (good == count || code == int(failure + good)));
        skua_stream_destroy(stream);
        for (unsigned i = 0; i < jobs_queued; i++)
            jobs[i].finished.await();
    }
};
MODEL(pipeline_passes_each_item_in_turn, 5, 2000);

/* The helpers must take every item through every stage without the creator. */
struct pipeline_moves_while_its_creator_is_away : pipeline_passes_each_item_in_turn {
    pipeline_moves_while_its_creator_is_away()
    {
        std::fill(failing, failing + max_stages, max_items);
        model::allow_early_seq_cst_loads();
    }

    void after_push(unsigned index) override
    {
        dally(12);
        if (index + 1 == count || model::random(3) == 0)
            for (unsigned i = 0; i <= index; i++)
                items[i].through.await();
    }
};
MODEL(pipeline_moves_while_its_creator_is_away, 5, 1500);

/* Members race to fill and to empty queues that go round (M5). */
struct pipeline_queues_go_round : pipeline_passes_each_item_in_turn {
    pipeline_queues_go_round()
    {
        use_workers(3);
        use_stages({SKUA_PARALLEL, SKUA_PARALLEL, SKUA_SERIAL_ANY_ORDER});
        pipeline.window = 2 + model::random(2);
        count = 7;
    }
};
MODEL(pipeline_queues_go_round, 5, 500);

/* A thief takes the back of a batch, whose member then goes to the next stage with the middle still
 * in its range. A later item that fails there must not take the middle with it (M6). */
struct failure_spares_an_earlier_range : pipeline_passes_each_item_in_turn {
    unsigned awaited = 4 + model::random(2);
    event all_pushed;
    event overtaken;

    failure_spares_an_earlier_range()
    {
        use_workers(1);
        use_stages({SKUA_PARALLEL, SKUA_PARALLEL});
        pipeline.window = 96;
        count = max_items;
        failing[1] = awaited;
    }

    int pass(unsigned index, unsigned stage) override
    {
        if (stage == 0 && index == 0)
            all_pushed.await();
        if (stage == 0 && index == 2)
            overtaken.await();
        if (stage == 0 && index == awaited)
            overtaken.raise();
        return pipeline_passes_each_item_in_turn::pass(index, stage);
    }

    void after_push(unsigned index) override
    {
        if (index + 1 == count)
            all_pushed.raise();
    }
};
MODEL(failure_spares_an_earlier_range, 5, 500);

} // namespace
