/* prelude.hpp: comes before each file of the scheduler, and gives it thread-local storage.
 *
 * The checker's threads are fibres. These macros turn the declarations of the two variables that
 * matter into declarations of functions, which threads.cpp defines.
 */
#ifndef MODEL_PRELUDE_HPP
#define MODEL_PRELUDE_HPP

#include "stall.hpp"

#define __thread
#define tls_model(kind) unused
#define skua_port_v1_ (*port_of_this_thread())
#define this_thread (*state_of_this_thread())

/* A bell for each thread. If they shared one, a ring for another could hide a lost wake-up. */
#define own_position(parameters) own_position_##parameters()
inline unsigned own_position_()
{
    return 63 - model::thread_index();
}

/* Spins and a thief's patience are measured in time, so time must pass. */
#define clock_now() (model::os.now += model::random(8 * MICROSECOND))

/* The smallest sizes at which a few tasks or jobs cross from one block into the next. */
#define CHUNK_SLOTS 4
#define SEGMENT_CELLS 2
#define SPARE_CELLS 2
#define ROOM_SPARE_ERASED 0

#endif
