/* total_order.cpp: where a seq_cst load may stand among the seq_cst stores.
 *
 * Relacy puts it after every store that has run, so it can never pass an earlier relaxed load of
 * its own thread. C11 only puts it after the seq_cst operations that happen before it.
 */
#include "relacy.hpp"

namespace model
{
namespace
{

constexpr size_t max_marks = 1 << 14;

/* From its `time` on, a thread follows the store of this rank. */
struct mark {
    rl::timestamp_t time;
    unsigned rank;
};

mark marks[max_threads][max_marks];
size_t mark_counts[max_threads];
unsigned last_rank;
bool loads_may_be_early;

unsigned rank_at(unsigned thread, rl::timestamp_t time)
{
    size_t count = mark_counts[thread];
    while (count > 0 && marks[thread][count - 1].time > time)
        count--;
    return count > 0 ? marks[thread][count - 1].rank : 0;
}

} // namespace

void allow_early_seq_cst_loads()
{
    loads_may_be_early = true;
}

void total_order_follow(unsigned rank)
{
    unsigned me = thread_index();
    rl::timestamp_t now = self().own_acq_rel_order_;
    if (!loads_may_be_early || rank <= rank_at(me, now))
        return;
    if (mark_counts[me] == max_marks)
        fail("livelock");
    marks[me][mark_counts[me]++] = {now, rank};
}

unsigned total_order_append()
{
    total_order_follow(++last_rank);
    return last_rank;
}

unsigned total_order_horizon()
{
    if (!loads_may_be_early)
        return last_rank;
    unsigned horizon = 0;
    for (unsigned thread = 0; thread < max_threads; thread++)
        horizon = std::max(horizon, rank_at(thread, self().acq_rel_order_[thread]));
    return horizon;
}

void reset_total_order()
{
    std::fill_n(mark_counts, max_threads, 0);
    last_rank = 0;
    loads_may_be_early = false;
}

} // namespace model
