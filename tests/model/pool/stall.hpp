/* stall.hpp: the seam, with a way to hold a thread back for long before any atomic operation. */
#ifndef MODEL_STALL_HPP
#define MODEL_STALL_HPP

#include "../seam.hpp"

namespace model
{

struct stalling_scenario : scenario {
    static inline stalling_scenario *current;

    stalling_scenario()
    {
        current = this;
    }

    /* Stall before one operation in `odds`, on average; 0 for never. */
    unsigned odds[max_threads] = {};
    uint64_t operations = 0;

    virtual void stall() = 0;
};

inline const site &after_any_stall(const site &where)
{
    stalling_scenario *subject = stalling_scenario::current;
    unsigned odds = subject->odds[thread_index()];
    subject->operations++;
    if (odds && random(odds) == 0)
        subject->stall();
    return where;
}

} // namespace model

#define load(where, ...) load(model::after_any_stall(where), __VA_ARGS__)
#define store(where, ...) store(model::after_any_stall(where), __VA_ARGS__)
#define update(where, ...) update(model::after_any_stall(where), __VA_ARGS__)
#define cas(where, ...) cas(model::after_any_stall(where), __VA_ARGS__)

#endif
