/* Concurrency Kit's atomics as compiler builtins, which are reported, and not as assembly. */
#pragma once
#pragma GCC system_header

#include "hints.h"

#define CK_USE_CC_BUILTINS 1
#include_next <ck_pr.h>

#define ck_pr_stall() simulated_pause()
