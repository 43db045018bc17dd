/* memory.cpp: keeps Relacy's history of each word in a table beside the program's own memory. */
#include "relacy.hpp"

extern "C" char etext, end; /* static storage lies between them: see end(3) */

namespace model
{
namespace
{

using race_detector = rl::var_data_impl<max_threads>;

struct block {
    char *begin;
    char *end;
    bool freed;
    race_detector life; /* allocation and release write it, and each access reads it */
};

struct cell {
    word target;
    block *home;
    uint64_t initial;
    uint64_t values[rl::atomic_history_size];
    unsigned ranks[rl::atomic_history_size]; /* of the last seq_cst store up to each value */
    rl::atomic_data_impl<max_threads> history;
    race_detector plain;

    unsigned index_at(unsigned age) const
    {
        return (history.current_index_ - age) % unsigned{rl::atomic_history_size};
    }

    uint64_t newest() const
    {
        return values[index_at(0)];
    }
};

/* A store that the compiler is free to move below the next load, unless it meets a fence. */
struct sunken_store {
    const site *where;
    word target;
    uint64_t value;
};

constexpr size_t line_size = 64;
constexpr size_t max_cells = 4096;
constexpr size_t max_blocks = 512;
constexpr size_t table_size = 16381; /* a prime */

alignas(line_size) char arena[1 << 20];
size_t arena_used;
block blocks[max_blocks];
size_t block_count;
cell cells[max_cells];
size_t cell_count;
uint16_t table[table_size]; /* 1 + an index in `cells` */
sunken_store sunken[max_threads];

uint64_t bits_in(word target)
{
    uint64_t bits = 0;
    std::memcpy(&bits, target.address, target.size);
    return bits;
}

void put_bits(word target, uint64_t bits)
{
    std::memcpy(const_cast<void *>(target.address), &bits, target.size);
}

block *block_of(const void *address)
{
    for (size_t i = 0; i < block_count; i++)
        if (blocks[i].begin <= address && address < blocks[i].end)
            return &blocks[i];
    return nullptr;
}

/* Make what the word holds now its only value, known to every thread. */
void start_history(cell &c)
{
    new (&c.history) rl::atomic_data_impl<max_threads>();
    c.history.current_index_ = rl::atomic_history_size;
    auto &first = c.history.history_[0];
    first.busy_ = true;
    first.thread_id_ = 0;
    first.acq_rel_timestamp_ = 0;
    std::fill_n(first.acq_rel_order_, max_threads, 0);
    std::fill_n(first.first_seen_order_, max_threads, rl::timestamp_t(-1));
    c.values[0] = bits_in(c.target);
    std::fill_n(c.ranks, rl::atomic_history_size, 0);
}

cell &cell_at(const void *address, const char *file, int line)
{
    size_t place = reinterpret_cast<uintptr_t>(address) % table_size;
    while (table[place] && cells[table[place] - 1].target.address != address)
        place = (place + 1) % table_size;
    if (!table[place]) {
        MODEL_CHECK(cell_count < max_cells);
        cell &fresh = cells[cell_count++];
        table[place] = static_cast<uint16_t>(cell_count);
        fresh.target = {address, 0};
        fresh.home = block_of(address);
        new (&fresh.plain) race_detector();
    }
    cell &c = cells[table[place] - 1];
    if (c.home && c.home->freed)
        fail("use after free", file, line);
    if (c.home && !c.home->life.load(self()))
        fail("use of memory whose allocation is not yet visible", file, line);
    return c;
}

cell &atomic_at(const site &where, word target)
{
    if (!target.address || reinterpret_cast<uintptr_t>(target.address) < 4096)
        fail("null pointer", where.file, where.line);
    cell &c = cell_at(target.address, where.file, where.line);
    if (c.target.size == 0)
        c.initial = bits_in(target);
    if (c.target.size != target.size || c.newest() != bits_in(target)) {
        c.target = target; /* new, or initialised again by plain writes */
        start_history(c);
    }
    return c;
}

/* Relacy stops a seq_cst load at any value whose flag is set. */
uint64_t read_in_total_order(cell &c)
{
    unsigned horizon = total_order_horizon();
    for (unsigned age = 0; age + 1 < rl::atomic_history_size; age++) {
        unsigned index = c.index_at(age);
        c.history.history_[index].seq_cst_ =
            c.ranks[index] != c.ranks[c.index_at(age + 1)] && c.ranks[index] <= horizon;
    }
    unsigned index = self().atomic_load_seq_cst(&c.history);
    total_order_follow(c.ranks[index]);
    return c.values[index];
}

uint64_t read_history(cell &c, order strength)
{
    switch (strength) {
    case order::seq_cst:
        return read_in_total_order(c);
    case order::acquire:
    case order::acq_rel:
        return c.values[self().atomic_load_acquire(&c.history)];
    default:
        return c.values[self().atomic_load_relaxed(&c.history)];
    }
}

unsigned append_store(cell &c, order strength)
{
    if (strength == order::seq_cst)
        return self().atomic_store_seq_cst(&c.history);
    if (strength == order::release)
        return self().atomic_store_release(&c.history);
    /* Relacy lets a thread's relaxed store continue its release sequence. C++20 withdrew that. */
    unsigned index = self().atomic_store_relaxed(&c.history);
    std::fill_n(c.history.history_[index].acq_rel_order_, max_threads, 0);
    return index;
}

unsigned append_update(cell &c, order strength)
{
    bool aba = false;
    switch (strength) {
    case order::relaxed:
        return self().atomic_rmw_relaxed(&c.history, aba);
    case order::acquire:
        return self().atomic_rmw_acquire(&c.history, aba);
    case order::release:
        return self().atomic_rmw_release(&c.history, aba);
    case order::acq_rel:
        return self().atomic_rmw_acq_rel(&c.history, aba);
    default:
        return self().atomic_rmw_seq_cst(&c.history, aba);
    }
}

void commit(const site &where, cell &c, unsigned index, uint64_t value)
{
    put_bits(c.target, value);
    c.values[index] = bits_in(c.target);
    c.ranks[index] =
        where.strength == order::seq_cst ? total_order_append() : c.ranks[c.index_at(1)];
    record(where, c.target.address, c.values[index], "<-");
}

void store_now(const site &where, word target, uint64_t value)
{
    step_at(where);
    cell &c = atomic_at(where, target);
    commit(where, c, append_store(c, where.strength), value);
}

void surface_store()
{
    sunken_store store = sunken[thread_index()];
    sunken[thread_index()].where = nullptr;
    if (store.where)
        store_now(*store.where, store.target, store.value);
}

uint64_t apply(change how, uint64_t old, uint64_t operand)
{
    switch (how) {
    case change::add:
        return old + operand;
    case change::sub:
        return old - operand;
    case change::bit_or:
        return old | operand;
    case change::bit_and:
        return old & operand;
    default:
        return operand;
    }
}

} // namespace

uint64_t load_bits(const site &where, word target)
{
    step_at(where);
    cell &c = atomic_at(where, target);
    uint64_t value = read_history(c, where.strength);
    record(where, target.address, value, value == c.newest() ? "->" : "-> STALE");
    surface_store();
    return value;
}

void store_bits(const site &where, word target, uint64_t value)
{
    surface_store();
    if (where.kind == action::sinking_store)
        sunken[thread_index()] = {&where, target, value};
    else
        store_now(where, target, value);
}

void compiler_fence(const site &where)
{
    if (where.strength != order::relaxed)
        surface_store();
}

uint64_t update_bits(const site &where, word target, change how, uint64_t operand)
{
    step_at(where);
    cell &c = atomic_at(where, target);
    uint64_t old = c.newest();
    commit(where, c, append_update(c, where.strength), apply(how, old, operand));
    return old;
}

/* In Relacy a failed exchange sees the newest value. In C11 it is a load, and may be stale. */
bool cas_bits(const site &where, word target, uint64_t &expected, uint64_t desired)
{
    step_at(where);
    cell &c = atomic_at(where, target);
    uint64_t seen = c.newest();
    if (seen != expected || random(2) == 0) {
        do
            seen = read_history(c, where.strength);
        while (seen == expected && seen != c.newest());
    }
    if (seen == expected) {
        commit(where, c, append_update(c, where.strength), desired);
        return true;
    }
    record(where, target.address, seen, seen == c.newest() ? "fails ->" : "fails -> STALE");
    expected = seen;
    return false;
}

bool is_allocated(const void *address)
{
    return address >= arena && address < arena + arena_used;
}

void reads(const void *address, const char *file, int line)
{
    if (!cell_at(address, file, line).plain.load(self()))
        fail("data race on a read", file, line);
}

void writes(const void *address, const char *file, int line)
{
    if (!cell_at(address, file, line).plain.store(self()))
        fail("data race on a write", file, line);
}

void *allocate_block(size_t size)
{
    size_t padded = (size / line_size + 1) * line_size;
    MODEL_CHECK(block_count < max_blocks && padded <= sizeof arena - arena_used);
    block &fresh = *new (&blocks[block_count++]) block();
    fresh.begin = arena + arena_used;
    fresh.end = fresh.begin + padded;
    fresh.life.store(self());
    arena_used += padded;
    return std::memset(fresh.begin, 0, padded);
}

void free_block(void *memory)
{
    if (!memory)
        return;
    block *old = block_of(memory);
    MODEL_CHECK(old && old->begin == memory && !old->freed);
    if (!old->life.store(self()))
        fail("free races with a use");
    old->freed = true;
    std::memset(old->begin, 0xdd, static_cast<size_t>(old->end - old->begin));
}

void check_for_leaks()
{
    for (size_t i = 0; i < block_count; i++)
        if (!blocks[i].freed)
            fail("memory leak");
}

void reset_memory()
{
    for (size_t i = 0; i < cell_count; i++) {
        const cell &c = cells[i];
        if (!c.home && c.target.address >= &etext && c.target.address < &end)
            put_bits(c.target, c.initial);
    }
    std::fill_n(table, table_size, 0);
    std::fill_n(sunken, max_threads, sunken_store{});
    arena_used = block_count = cell_count = 0;
}

} // namespace model
