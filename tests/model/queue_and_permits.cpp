/* The shipped ring, queue and room.
 *
 * Bounds: two producers and two consumers. Up to 8 items pass through rings that start at 2 or 4
 * cells, at ticket 0 or one lap below each wrap, and some are erased or moved. Rooms have a
 * capacity of 0 to 2 and up to two idle permits. Either side may draw its tickets or permits. Any
 * thread may be frozen before any atomic operation, until the others have completed up to 12 calls
 * or have finished. Schedules and stale reads are sampled, not enumerated.
 */
#include "pool/stall.hpp"

#define SEGMENT_CELLS 2
#define SPARE_CELLS 0
#define QUEUE_SPARE_ERASED 0
#define LEAST_FRONT_CELLS 1
#define SEARCHES_PER_INDEX 1
#define LONG_SEARCH 1
#define DRAW_BACKLOG 0
#define DRAWS_PER_HEAD_MOVE 2
#define UNCROWDED_DRAWS 4
#define MOST_TURNS_WAITED model::random(2)
#define DRAW_MARGIN draw_margin
#define DEPARTURE_STRIPES 2
#define DEPARTURES_PER_RECOUNT 2

static int draw_margin;

#include "os/thread_local.h"
#undef THREAD_LOCAL
#define THREAD_LOCAL __attribute__((section("model_locals")))

/* Erasers take a lock, and so does a consumer that meets a compaction. Those may wait. */
static int lock_erasers(pthread_mutex_t *mutex);
#undef pthread_mutex_lock
#define pthread_mutex_lock(mutex) lock_erasers(mutex)

#include "inject/erase.c"
#include "inject/index.c"
#include "inject/permits.c"
#include "inject/queue.c"
#include "inject/ring.c"
#include "inject/ring_push.c"
#include "inject/ring_take.c"

namespace
{

constexpr unsigned producers = 2;
constexpr unsigned parties = 4;

/* Four threads that must get on without a frozen one (P3): if they wait for it, the run fails. */
struct freezing : model::stalling_scenario {
    unsigned active = parties;
    unsigned calls = 0;
    unsigned thaws_at[parties] = {};
    bool has_locked[model::max_threads] = {}; /* in its present call */

    virtual void produce(unsigned me) = 0;
    virtual void consume() = 0;

    void stall() override
    {
        unsigned me = model::thread_index();
        if (active == 1 || has_locked[me])
            return;
        active--;
        thaws_at[me] = calls + 1 + model::random(12);
        model::sleep(&thaws_at[me]);
    }

    void thaw(unsigned other)
    {
        thaws_at[other] = 0;
        active++;
        model::wake(&thaws_at[other]);
    }

    void end_call()
    {
        has_locked[model::thread_index()] = false;
        calls++;
        for (unsigned other = 0; other < parties; other++)
            if (thaws_at[other] == calls)
                thaw(other);
    }

    void thread(unsigned me) override
    {
        odds[me] = model::random(2) ? 12 : 0;
        if (me < producers)
            produce(me);
        else
            consume();
        odds[me] = 0;
        active--;
        for (unsigned other = 0; other < parties && active == 0; other++)
            if (thaws_at[other])
                thaw(other);
    }
};

} // namespace

static int lock_erasers(pthread_mutex_t *mutex)
{
    static_cast<freezing *>(freezing::current)->has_locked[model::thread_index()] = true;
    return model::lock(mutex);
}

namespace
{

/* --- The queue --- */

constexpr unsigned items_each = 4;

/* When a call began and ended. Both are 0 for one that was never made, or failed. */
struct span {
    unsigned began;
    unsigned ended;

    bool is_before(span other) const
    {
        return ended && ended < other.began;
    }
};

struct parcel {
    span pushed;
    span taken;
    place where;
    unsigned missed_by_erase;
    bool erased;
};

template <int number> int job(void *)
{
    return number;
}

/* Records every call, and then checks that the history is one of a FIFO queue. */
struct traffic : freezing {
    struct queue queue = {};
    parcel parcels[producers * items_each] = {};
    span found_empty[8 * items_each] = {};
    unsigned misses = 0;
    struct retired *drained[model::max_threads] = {}; /* by the thread that unlinked them */
    take_cursor take_cursors[model::max_threads] = {};
    unsigned take_cursor_users = model::random(1 << parties); /* a bit for each thread */
    unsigned crowd = model::random(2) ? take_cursor_users : 0;
    span crowd_takes[8 * items_each] = {};
    unsigned crowd_calls = 0;
    unsigned erase_one_in = 3;
    unsigned clock = 0;

    static void retire(void *, struct retired *ring, size_t)
    {
        struct retired *&list = static_cast<traffic *>(current)->drained[model::thread_index()];
        ring->next = list;
        list = ring;
    }

    static place *place_of(item moved)
    {
        MODEL_REACHED("a live item is moved to the front");
        return &static_cast<parcel *>(moved.arg)->where;
    }

    /* Neighbours differ in both halves, so that a torn item shows. */
    item item_of(parcel *p)
    {
        static constexpr job_fn jobs[] = {job<0>, job<1>, job<2>, job<3>, job<4>};
        return {jobs[(p - parcels) % 5], p};
    }

    /* A queue whose first ring is too small for the traffic, and perhaps about to wrap. */
    void start_small(size_t capacity)
    {
        static constexpr uint64_t wraps[] = {0, UINT64_C(1) << (63 - LAP_SHIFT),
                                             UINT64_C(1) << (64 - LAP_SHIFT), UINT64_C(1) << 63};
        MODEL_CHECK(queue_init(&queue, capacity, {retire, nullptr, place_of}));
        if (model::random(4) == 0)
            return;
        uint64_t size = 2U << model::random(2);
        free(queue.oldest);
        queue.oldest = queue.newest = ring_create(size, wraps[model::random(4)] / size - 1);
        queue.first = queue.first ? queue.oldest : nullptr;
        queue.oldest->is_crowded = model::random(2);
        if (model::random(4) == 0)
            ring_keep_stamps(queue.oldest);
    }

    bool push(parcel *p)
    {
        unsigned began = ++clock;
        model::writes(p);
        bool pushed = queue_push(&queue, item_of(p), &p->where);
        MODEL_CHECK(pushed || model::os.allocation_fails_one_in);
        if (pushed)
            p->pushed = {began, ++clock};
        end_call();
        return pushed;
    }

    bool take()
    {
        unsigned began = ++clock;
        item got = {};
        bool found = model::random(4) != 0 || queue_has_items(&queue);
        unsigned me = model::thread_index();
        take_cursor *cursor = take_cursor_users >> me & 1 ? &take_cursors[me] : nullptr;
        if (cursor && cursor->place.ring == queue.oldest &&
            precedes(queue.oldest->head, cursor->place.ticket))
            MODEL_REACHED("a cursor is ahead of the shared hint");
        bool is_in_crowd = found && (crowd >> me & 1);
        if (cursor)
            cursor->is_in_crowd = is_in_crowd;
        found = found && queue_take(&queue, &got, cursor);
        if (is_in_crowd)
            crowd_takes[crowd_calls++] = {began, ++clock};
        if (found && is_in_crowd && cursor->is_drawing)
            MODEL_REACHED("a consumer takes a ticket that it has drawn (R5)");
        if (found) {
            auto *p = static_cast<parcel *>(got.arg);
            MODEL_CHECK(p && !p->taken.ended && got.fn == item_of(p).fn);
            model::writes(p);
            p->taken = {began, ++clock};
        } else {
            found_empty[misses++] = {began, ++clock};
        }
        end_call();
        return found;
    }

    /* Too low an estimate must do no harm. */
    virtual uint64_t estimate_live()
    {
        return model::random(4) == 0 ? model::random(4) : 0;
    }

    /* Now and then, erase one of the `sent` items from `first` on, by its place or its value. */
    bool maybe_erase(parcel *first, unsigned sent)
    {
        parcel *p = first + model::random(sent);
        if (model::random(erase_one_in) != 0 || !p->pushed.ended || p->erased)
            return false;
        item wanted = item_of(p);
        erase_cursor cursor = {};
        p->erased = model::random(2) ? queue_erase(&queue, &p->where)
                                     : queue_erase_first(&queue, &wanted, &cursor);
        p->missed_by_erase = p->erased ? 0 : ++clock;
        if (p->erased)
            queue_tidy(&queue, estimate_live());
        end_call();
        return p->erased;
    }

    void produce(unsigned me) override
    {
        parcel *mine = &parcels[me * items_each];
        for (unsigned sent = 0; sent < items_each;) {
            push(&mine[sent++]);
            maybe_erase(mine, sent);
        }
    }

    void consume() override
    {
        for (unsigned i = 0; i < 2 * items_each; i++)
            if (!take())
                model::yield();
    }

    void dispose_of(struct retired *&list)
    {
        while (list) {
            struct retired *next = list->next;
            list->dispose(list);
            list = next;
        }
    }

    /* Whether another of the crowd was in a take when `p` was taken, and may be overtaken (R5). */
    bool had_company(const parcel &p) const
    {
        for (span other : crowd_takes)
            if (other.ended && other.began != p.taken.began && !other.is_before(p.pushed) &&
                !other.is_before(p.taken) && !p.taken.is_before(other))
                return true;
        return false;
    }

    void check_history() const
    {
        for (const parcel &p : parcels) {
            MODEL_CHECK((p.pushed.ended != 0) == (p.taken.ended != 0) + p.erased);
            MODEL_CHECK(!p.missed_by_erase || p.taken.began < p.missed_by_erase);
            for (span empty : found_empty)
                MODEL_CHECK(!(p.pushed.is_before(empty) && empty.is_before(p.taken)));
            for (const parcel &later : parcels)
                if (p.pushed.is_before(later.pushed) && later.taken.is_before(p.taken))
                    MODEL_CHECK(had_company(later));
        }
    }

    void after() override
    {
        crowd = 0;
        while (take())
            continue;
        MODEL_CHECK(!queue_has_items(&queue));
        check_history();
        for (struct retired *&list : drained)
            dispose_of(list);
        queue_destroy(&queue);
    }
};

struct bounded_queue_grows : traffic {
    bounded_queue_grows()
    {
        start_small(QUEUE_PREALLOCATED + 1);
    }

    void stall() override
    {
        traffic::stall();
        for (uint64_t i = 0; i < queue.first->size; i++) {
            uint64_t flags = queue.first->cells[i].state % LAP;
            if (flags == BUSY)
                MODEL_REACHED("a consumer passes a stalled producer (R2)");
            if (flags == 0 &&
                lead(queue.first->pushes, queue.first->cells[i].state >> LAP_SHIFT) > 0)
                MODEL_REACHED("a ticket is drawn and not yet claimed (R4)");
            if (flags == CLAIMED)
                MODEL_REACHED("a ticket falls on a cell that is held (R3)");
        }
        if (queue.first->next && queue.first->next->next)
            MODEL_REACHED("a queue grows twice");
    }
};
MODEL(bounded_queue_grows, parties, 12000);

struct unbounded_queue_retires_rings : traffic {
    unbounded_queue_retires_rings()
    {
        start_small(SKUA_UNBOUNDED);
    }

    void thread(unsigned me) override
    {
        traffic::thread(me);
        if (!drained[me])
            return;
        rcu_wait_for_readers();
        dispose_of(drained[me]);
        if (active > 0)
            MODEL_REACHED("a ring is freed while the queue is in use");
    }
};
MODEL(unbounded_queue_retires_rings, parties, 12000);

/* With many erasures and late consumers, most runs compact the queue. */
struct compaction_meets_consumers : unbounded_queue_retires_rings {
    compaction_meets_consumers()
    {
        erase_one_in = 1;
    }

    void consume() override
    {
        for (unsigned turns = model::random(60); turns > 0; turns--)
            model::yield();
        traffic::consume();
    }
};
MODEL(compaction_meets_consumers, parties, 8000);

/* Consumers come late, so that there is a backlog for them to draw from. */
struct consumers_draw : bounded_queue_grows {
    consumers_draw()
    {
        take_cursor_users = crowd = (1 << parties) - 1;
        erase_one_in = 8;
    }

    void consume() override
    {
        for (unsigned turns = model::random(80); turns > 0; turns--)
            model::yield();
        traffic::consume();
    }
};
MODEL(consumers_draw, parties, 12000);

struct queue_runs_out_of_memory : unbounded_queue_retires_rings {
    queue_runs_out_of_memory()
    {
        model::os.allocation_fails_one_in = 2;
    }
};
MODEL(queue_runs_out_of_memory, parties, 3000);

struct permits_keeps_the_first_ring_enough : traffic {
    struct permits permits = {};

    permits_keeps_the_first_ring_enough()
    {
        size_t capacity = 1 + model::random(2);
        draw_margin = 0;
        permits_init(&permits, capacity);
        MODEL_CHECK(queue_init(&queue, capacity, {retire, nullptr, place_of}));
    }

    uint64_t estimate_live() override
    {
        return permits_waiting(&permits) - 1;
    }

    bool take_and_give()
    {
        bool found = take();
        if (found)
            permits_give(&permits);
        return found;
    }

    void produce(unsigned me) override
    {
        parcel *mine = &parcels[me * items_each];
        for (unsigned tries = 0, sent = 0; tries < 4 * items_each && sent < items_each; tries++) {
            if (permits_take(&permits, PERMIT_ANY) != SKUA_OK) {
                model::yield();
                continue;
            }
            push(&mine[sent++]);
            if (maybe_erase(mine, sent))
                permits_give(&permits);
        }
    }

    void consume() override
    {
        for (unsigned i = 0; i < 3 * items_each; i++)
            if (!take_and_give())
                model::yield();
    }

    void after() override
    {
        crowd = 0;
        while (take_and_give())
            continue;
        MODEL_CHECK(!queue.first->next && permits_waiting(&permits) == 0);
        traffic::after();
    }
};
MODEL(permits_keeps_the_first_ring_enough, parties, 3000);

/* --- The room --- */

/* No other thread runs between a call's last atomic operation and its return, so the tally is
 * exact. Only a recall takes effect, or fails, earlier. */
struct permits_is_exact : freezing {
    struct permits permits = {};
    unsigned capacity = model::random(3);
    unsigned waiting = 0;
    unsigned unclaimed = 0; /* of those */
    unsigned idle_permits = 0;
    unsigned recalls = 0; /* under way */
    unsigned full_moments = 0;
    unsigned overdrafts = 0;
    bool may_overdraw = model::random(4) == 0;
    bool closed = false;
    bool pool = false; /* stands for all that an admitted producer touches */

    permits_is_exact()
    {
        draw_margin = 32; /* so that none is drawn */
        permits_init(&permits, capacity);
        uint64_t start = (uint64_t{model::random(2)} << 63) - model::random(3) * PERMIT;
        permits.taken = permits.granted_seen = permits.departed_alone = start;
        permits.granted += start;
        permits.peak_due = start + 100 * PERMIT; /* or a take would go on after its exchange */
    }

    void check_bound()
    {
        MODEL_CHECK(waiting <= capacity + idle_permits + overdrafts);
        end_call();
    }

    bool is_full(unsigned usable) const
    {
        return waiting + recalls >= usable + idle_permits;
    }

    void offer()
    {
        bool was_closed = closed;
        permit_kind limit = model::random(4) == 0 ? PERMIT_IDLE : PERMIT_ANY;
        unsigned usable = limit == PERMIT_ANY ? capacity : 0;
        skua_status status = permits_take(&permits, limit);
        MODEL_CHECK(status == SKUA_SHUTDOWN ? closed : !was_closed);
        if (status == SKUA_FULL)
            MODEL_CHECK(is_full(usable));
        if (status == SKUA_OK) {
            MODEL_CHECK(!closed && waiting < usable + idle_permits);
            enter();
        }
    }

    void enter()
    {
        waiting++;
        unclaimed++;
        full_moments += is_full(capacity);
        check_bound();
        model::step();
        model::reads(&pool);
        permits_depart(&permits, 1);
    }

    /* A timer that has come due. Later offers must still find the room exact. */
    void overdraw()
    {
        MODEL_CHECK(permits_take(&permits, PERMIT_OVERDRAWN) == SKUA_OK);
        if (waiting >= capacity + idle_permits)
            MODEL_REACHED("a full room is overdrawn");
        overdrafts++;
        enter();
    }

    void produce(unsigned) override
    {
        for (unsigned i = 0; i < 4; i++) {
            may_overdraw &&model::random(3) == 0 ? overdraw() : offer();
            uint64_t counted = permits_waiting(&permits);
            MODEL_CHECK(counted >= waiting && counted <= 32);
            end_call();
        }
    }

    /* True if the idle permit is still out. */
    bool recall()
    {
        recalls++;
        unsigned before = full_moments;
        full_moments += is_full(capacity);
        bool recalled = permits_recall_idle(&permits);
        recalls--;
        idle_permits -= recalled;
        if (!recalled) {
            MODEL_CHECK(full_moments != before);
            MODEL_REACHED("a job keeps an idle permit from being recalled");
        }
        return !recalled;
    }

    void consume() override
    {
        bool lending = false;
        for (unsigned i = 0; i < 5; i++) {
            if (unclaimed > 0 && model::random(3) != 0) {
                unclaimed--;
                lending ? permits_use_idle(&permits) : permits_give(&permits);
                waiting--;
                idle_permits -= lending;
                lending = false;
            } else if (lending) {
                lending = recall();
            } else {
                permits_add_idle(&permits);
                idle_permits++;
                lending = true;
            }
            check_bound();
        }
    }

    void after() override
    {
        MODEL_CHECK(permits_waiting(&permits) == waiting);
    }
};
MODEL(permits_is_exact, parties, 15000);

/* Producers draw, and ask for one permit or two. A call holds its permits from its first step, so
 * the tally allows for those under way; but none may be lost, and none be made up. */
struct permits_are_drawn : freezing {
    struct permits permits = {};
    unsigned capacity = 1 + model::random(4);
    unsigned waiting = 0;
    unsigned unclaimed = 0;
    unsigned asked = 0;               /* by calls under way */
    unsigned most_held[parties] = {}; /* by jobs and other calls, during a thread's call */
    unsigned own[parties] = {};
    bool closes = model::random(4) == 0;
    bool closed = false;

    permits_are_drawn()
    {
        draw_margin = 0;
        permits_init(&permits, capacity);
        permits.is_crowded = true;
    }

    void note_held()
    {
        for (unsigned i = 0; i < parties; i++)
            if (most_held[i] < waiting + asked - own[i])
                most_held[i] = waiting + asked - own[i];
    }

    void produce(unsigned me) override
    {
        for (unsigned i = 0; i < 4; i++) {
            bool was_closed = closed;
            size_t count = own[me] = 1 + (model::random(3) == 0);
            asked += own[me];
            most_held[me] = 0;
            note_held();
            skua_status status = permits_take_some(&permits, &count, 0);
            asked -= own[me];
            MODEL_CHECK(status == SKUA_SHUTDOWN ? closed : !was_closed);
            if (status == SKUA_FULL)
                MODEL_CHECK(most_held[me] >= capacity);
            if (status == SKUA_OK) {
                MODEL_CHECK(count == own[me] || most_held[me] + count >= capacity);
                waiting += count;
                unclaimed += count;
                MODEL_CHECK(waiting <= capacity);
            }
            own[me] = 0;
            if (status == SKUA_OK)
                permits_depart(&permits, count);
            end_call();
        }
    }

    void consume() override
    {
        for (unsigned i = 0; i < 4; i++) {
            if (unclaimed > 0) {
                unclaimed--;
                permits_give(&permits);
                waiting--;
            } else if (closes) {
                permits_close(&permits);
                closed = true;
            }
            end_call();
            model::yield();
        }
    }

    void after() override
    {
        if (permits_have_overshot(&permits))
            MODEL_REACHED("a draw overshoots");
        MODEL_CHECK(permits_waiting(&permits) == waiting && permits_are_unused(&permits));
    }
};
MODEL(permits_are_drawn, parties, 10000);

/* A taker that counted a later one's departure without its take would think itself alone. Two such
 * would overwrite each other's departures. That needs a third, so here all four threads take. */
struct no_departure_is_lost : freezing {
    struct permits permits = {};

    no_departure_is_lost()
    {
        draw_margin = 0;
        permits_init(&permits, SKUA_UNBOUNDED);
    }

    void produce(unsigned) override
    {
        for (unsigned takes = 1 + model::random(2); takes > 0; takes--) {
            MODEL_CHECK(permits_take(&permits, PERMIT_OVERDRAWN) == SKUA_OK);
            permits_depart(&permits, 1);
            end_call();
        }
    }

    void consume() override
    {
        produce(model::thread_index());
    }

    void after() override
    {
        MODEL_CHECK(permits_are_unused(&permits));
    }
};
MODEL(no_departure_is_lost, parties, 15000);

struct permits_closes : permits_is_exact {
    ATOMIC(unsigned) workers_left = parties - producers;

    permits_closes()
    {
        may_overdraw = false; /* a deferred job keeps its pool from being freed */
    }

    void consume() override
    {
        if (model::random(2) == 0)
            permits_is_exact::consume();
        permits_close(&permits);
        closed = true;
        MODEL_CHECK(permits_are_closed(&permits));
    }

    void thread(unsigned me) override
    {
        permits_is_exact::thread(me);
        if (me < producers || FETCH_SUB(workers_left, 1, ACQ_REL) > 1)
            return;
        while (!permits_are_unused(&permits)) {
            MODEL_REACHED("a producer is still inside a closed room");
            model::yield();
        }
        model::writes(&pool);
    }
};
MODEL(permits_closes, parties, 8000);

} // namespace
