/* function_name.h: what a function of this process is called, static or not.
 *
 * It reads /proc and the ELF file, and so is slow. It does not ask the dynamic linker, which knows
 * only exported names, and whose locks a forked child may find taken for good.
 */
#pragma once

#include <stdint.h>

/* The name of the function that starts at `address`, for the caller to free. If its file is
 * stripped, that is FILE+0xADDRESS, as addr2line takes it. NULL if the file cannot be read. */
char *function_name(uintptr_t address);
