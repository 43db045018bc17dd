/* bridge.cpp: the checker's side of bridge.h, and the hooks that report plain accesses. */
#include "bridge.h"
#include "stall.hpp"

extern bridge_site *first_site[] __asm__("__start_model_sites");
extern bridge_site *end_of_sites[] __asm__("__stop_model_sites");

int64_t bridge_deferring_ns;
unsigned bridge_active_bits;

namespace
{

[[gnu::constructor]] void enlist_sites()
{
    for (bridge_site **each = first_site; each != end_of_sites; each++) {
        bridge_site &c = **each;
        c.enlisted = model::enlist(model::site{c.file, c.line, c.function, c.text,
                                               static_cast<model::action>(c.kind),
                                               static_cast<model::order>(c.strength), false});
    }
}

const model::site &arrive_at(bridge_site *where)
{
    return model::after_any_stall(*static_cast<model::site *>(where->enlisted));
}

} // namespace

uint64_t bridge_load(bridge_site *where, const void *word, size_t size)
{
    return model::load_bits(arrive_at(where), {word, size});
}

void bridge_store(bridge_site *where, void *word, size_t size, uint64_t value)
{
    model::store_bits(arrive_at(where), {word, size}, value);
}

uint64_t bridge_update(bridge_site *where, void *word, size_t size, int how, uint64_t value)
{
    return model::update_bits(arrive_at(where), {word, size}, static_cast<model::change>(how),
                              value);
}

bool bridge_cas(bridge_site *where, void *word, size_t size, uint64_t *expected, uint64_t desired)
{
    *expected &= UINT64_MAX >> (64 - 8 * size); /* a narrow word may have been sign-extended */
    return model::cas_bits(arrive_at(where), {word, size}, *expected, desired);
}

void bridge_compiler_fence(bridge_site *where)
{
    model::compiler_fence(*static_cast<model::site *>(where->enlisted));
}

bool bridge_membarrier(bridge_site *where)
{
    return model::membarrier(arrive_at(where));
}

/* What malloc() gives is not zeroed. No model holds enough timers to move their heap. */
void *bridge_resize(void *block, size_t size)
{
    MODEL_CHECK(!block);
    void *fresh = memory_lines(size);
    return fresh ? std::memset(fresh, 0xcd, size) : nullptr;
}

void bridge_free(void *block)
{
    model::free_block(block);
}

int bridge_lock(pthread_mutex_t *mutex)
{
    return model::lock(mutex);
}

int bridge_unlock(pthread_mutex_t *mutex)
{
    return model::unlock(mutex);
}

/* Spins and a thief's time-out are measured in time, so time must pass. */
int64_t bridge_clock(void)
{
    return model::os.now += model::random(8 * MICROSECOND);
}

/* --- Plain accesses --- */

/* The library is compiled with ThreadSanitizer's instrumentation, and linked to these in the place
 * of its runtime. A failure gives as its line the offset to pass to `addr2line -e PROGRAM`. */

extern const char program_start __asm__("__executable_start");

namespace
{

template <auto declare> inline void access(const char *address, size_t size, const void *caller)
{
    if (!model::is_allocated(address))
        return;
    int offset = static_cast<int>(static_cast<const char *>(caller) - 1 - &program_start);
    for (size_t done = 0; done < size; done += sizeof(uint64_t))
        declare(address + done, "code offset", offset);
}

} // namespace

#define HOOK(name, parameters)                            \
    void hook_##name parameters __asm__("__tsan_" #name); \
    void hook_##name parameters

#define HOOKS(suffix, parameters, size)                                    \
    HOOK(read##suffix, parameters)                                         \
    {                                                                      \
        access<model::reads>(address, size, __builtin_return_address(0));  \
    }                                                                      \
    HOOK(write##suffix, parameters)                                        \
    {                                                                      \
        access<model::writes>(address, size, __builtin_return_address(0)); \
    }

HOOKS(1, (const char *address), 1)
HOOKS(2, (const char *address), 2)
HOOKS(4, (const char *address), 4)
HOOKS(8, (const char *address), 8)
HOOKS(16, (const char *address), 16)
HOOKS(_range, (const char *address, size_t size), size)

HOOK(init, ())
{
}
