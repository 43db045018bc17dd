/* The checker itself: it must show each weak outcome that C11 allows, and none that it forbids. */
#include "seam.hpp"

namespace
{

struct store_buffering : model::scenario {
    ATOMIC(int) flags[2];
    int seen[2];

    bool both_missed() const
    {
        return !seen[0] && !seen[1];
    }
};

struct release_stores_pass_loads : store_buffering {
    void thread(unsigned me) override
    {
        STORE(flags[me], 1, RELEASE);
        seen[me] = LOAD(flags[1 - me], SEQ_CST);
    }

    void after() override
    {
        if (both_missed())
            MODEL_REACHED("a load passes a release store");
    }
};
MODEL(release_stores_pass_loads, 2, 1000);

struct seq_cst_is_one_order : store_buffering {
    void thread(unsigned me) override
    {
        model::allow_early_seq_cst_loads();
        STORE(flags[me], 1, SEQ_CST);
        seen[me] = LOAD(flags[1 - me], SEQ_CST);
    }

    void after() override
    {
        MODEL_CHECK(!both_missed());
    }
};
MODEL(seq_cst_is_one_order, 2, 1000);

struct membarrier_fences_the_other_thread : seq_cst_is_one_order {
    void thread(unsigned me) override
    {
        STORE(flags[me], 1, RELAXED);
        if (me == 0)
            barrier_all_threads();
        seen[me] = LOAD(flags[1 - me], RELAXED);
    }
};
MODEL(membarrier_fences_the_other_thread, 2, 1000);

struct readers_agree_on_seq_cst_stores : model::scenario {
    ATOMIC(int) flags[2];
    bool saw_first[2];

    void thread(unsigned me) override
    {
        model::allow_early_seq_cst_loads();
        unsigned mine = me % 2;
        if (me < 2)
            STORE(flags[mine], 1, SEQ_CST);
        else
            saw_first[mine] = LOAD(flags[mine], SEQ_CST) && !LOAD(flags[1 - mine], SEQ_CST);
    }

    void after() override
    {
        MODEL_CHECK(!(saw_first[0] && saw_first[1]));
    }
};
MODEL(readers_agree_on_seq_cst_stores, 4, 4000);

struct seq_cst_loads_pass_relaxed_loads : model::scenario {
    ATOMIC(int) first;
    ATOMIC(int) second;

    void thread(unsigned me) override
    {
        model::allow_early_seq_cst_loads();
        if (me == 0) {
            STORE(first, 1, SEQ_CST);
            STORE(second, 1, SEQ_CST);
        } else if (LOAD(second, RELAXED) && !LOAD(first, SEQ_CST)) {
            MODEL_REACHED("a seq_cst load passes a relaxed load");
        }
    }
};
MODEL(seq_cst_loads_pass_relaxed_loads, 2, 1000);

struct message_passing : model::scenario {
    ATOMIC(int) early;
    ATOMIC(int) late;
    ATOMIC(int) flag;

    void thread(unsigned me) override
    {
        if (me == 0) {
            STORE(early, 1, RELAXED);
            STORE(flag, 1, RELEASE);
            STORE(late, 1, RELAXED);
            STORE(flag, 2, RELAXED);
            return;
        }
        int seen = LOAD(flag, ACQUIRE);
        int expected = 1;
        if (seen == 1)
            MODEL_CHECK(LOAD(early, RELAXED) == 1);
        if (seen == 2 && LOAD(early, RELAXED) == 0)
            MODEL_REACHED("a relaxed store ends a release sequence");
        if (seen == 2 && !CAS(late, expected, 2, RELAXED))
            MODEL_REACHED("an exchange fails on a stale value");
    }
};
MODEL(message_passing, 2, 2000);

struct mutex_and_event_count : model::scenario {
    pthread_mutex_t mutex;
    struct event_count event_count;
    int arrivals;

    int arrive(int count)
    {
        pthread_mutex_lock(&mutex);
        model::writes(&arrivals);
        int total = arrivals += count;
        pthread_mutex_unlock(&mutex);
        return total;
    }

    void thread(unsigned me) override
    {
        arrive(1);
        event_count_notify(&event_count);
        for (uint32_t epoch = event_count_epoch(&event_count); arrive(0) < 3;
             epoch = event_count_epoch(&event_count))
            if (!event_count_wait(&event_count, epoch, me == 0 ? SECOND : NEVER))
                MODEL_REACHED("a wait times out");
    }
};
MODEL(mutex_and_event_count, 3, 2000);

} // namespace
