/** @file skua.h
 * Skua, a work-stealing runtime for C. This header includes the whole API.
 *
 * skua(7) defines the words and conventions that the headers share. For C++, see skua.hpp.
 */
#ifndef SKUA_H
#define SKUA_H

#include <skua/base.h>
#include <skua/bindings.h>
#include <skua/bulk.h>
#include <skua/completions.h>
#include <skua/compose.h>
#include <skua/config.h>
#include <skua/filter.h>
#include <skua/flag.h>
#include <skua/fork.h>
#include <skua/future.h>
#include <skua/gang.h>
#include <skua/graph.h>
#include <skua/group.h>
#include <skua/later.h>
#include <skua/lifecycle.h>
#include <skua/loop.h>
#include <skua/pool.h>
#include <skua/reduce.h>
#include <skua/sizing.h>
#include <skua/sort.h>
#include <skua/stats.h>
#include <skua/stop.h>
#include <skua/stream.h>
#include <skua/submit.h>
#include <skua/tiles.h>
#include <skua/trace.h>
#include <skua/typed.h>
#include <skua/typed_loops.h>
#include <skua/version.h>

#endif
