/* allocator_text.h: an allocator as OMP_ALLOCATOR describes it. */
#pragma once

#include "openmp/allocator.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* The whole of `*text`, as scan.h does: a predefined allocator, or memspace[:trait=value,...]. */
bool allocator_scan(const char **text, uintptr_t *handle);

/* What that has accepted, or else the default's name. */
void allocator_print_initial(FILE *out);
