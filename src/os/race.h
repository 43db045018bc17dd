/* race.h: telling ThreadSanitizer of an ordering that it cannot see.
 *
 * The hooks are weak, so they also work when only the program, and not Skua, was built with it.
 */
#pragma once

void race_hook_acquire(const void *address) __asm__("__tsan_acquire") __attribute__((weak));
void race_hook_release(const void *address) __asm__("__tsan_release") __attribute__((weak));

/* What came before a race_release() of `address` happens before what follows this. */
static inline void race_acquire(const void *address)
{
    if (race_hook_acquire)
        race_hook_acquire(address);
}

static inline void race_release(const void *address)
{
    if (race_hook_release)
        race_hook_release(address);
}
