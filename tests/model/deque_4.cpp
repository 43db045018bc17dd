/* The deque with 4 slots to a chunk: the fewest that use every path. */
#define CHUNK_SLOTS 4
#include "deque/scenarios.hpp"
