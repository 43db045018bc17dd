/* The deque with 8 slots to a chunk: room for long runs of hidden tasks. */
#define CHUNK_SLOTS 8
#include "deque/scenarios.hpp"
