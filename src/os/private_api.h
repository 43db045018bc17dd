/* private_api.h: the internal names that the OpenMP library takes from libskua.
 *
 * Both must share one default pool, so neither can have a copy of the other's code. These names
 * have a version node of their own, which changes with each release.
 */
#pragma once

/* After a declaration. The prefix keeps the name out of a static program's way, and protected
 * visibility lets the library still inline its own calls. But Clang takes it to mean that the
 * definition is in the same library, so an importer must not see it. */
#ifdef IMPORTS_PRIVATE_API
#define PRIVATE_API(name) __asm__("skua_private_" #name)
#else
#define PRIVATE_API(name) __asm__("skua_private_" #name) __attribute__((visibility("protected")))
#endif

/* The same for a variable, which older linkers cannot protect. */
#define PRIVATE_DATA(name) __asm__("skua_private_" #name) __attribute__((visibility("default")))
