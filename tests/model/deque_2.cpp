/* The deque with 2 slots to a chunk: nearly every push and pop meets the edge of a chunk. */
#define CHUNK_SLOTS 2
#include "deque/scenarios.hpp"
