/* fp_mode.h: a thread's floating-point rounding, denormal and trap settings. */
#pragma once

#include <stdint.h>

typedef uint32_t fp_mode;

#if defined(__x86_64__)

#define FP_MODE_STANDARD 0x037f1f80U
#define MXCSR_FLAGS 0x3fU /* exceptions raised so far: state, not mode */

/* The SSE settings in the low half, and those of the x87, for long double, in the high half. */
static inline fp_mode fp_mode_get(void)
{
    uint32_t sse;
    uint16_t x87;
    __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(sse), "=m"(x87));
    return (uint32_t)x87 << 16 | (sse & 0xffffU & ~MXCSR_FLAGS);
}

static inline void fp_mode_set(fp_mode mode)
{
    uint32_t sse;
    uint16_t x87 = (uint16_t)(mode >> 16);
    uint16_t x87_status;
    __asm__ volatile("stmxcsr %0; fnstsw %1" : "=m"(sse), "=m"(x87_status));
    /* The x87 traps on an old flag as soon as it is unmasked, and SSE does not. Both keep the flags
     * in the same bits, and fetestexcept() reads both, so they can move. */
    if (x87_status & ~x87 & MXCSR_FLAGS) {
        sse |= x87_status & MXCSR_FLAGS;
        __asm__ volatile("fnclex");
    }
    sse = (sse & MXCSR_FLAGS) | (mode & 0xffffU);
    __asm__ volatile("ldmxcsr %0; fldcw %1" : : "m"(sse), "m"(x87) : "memory");
}

#elif defined(__aarch64__)

#define FP_MODE_STANDARD 0U

static inline fp_mode fp_mode_get(void)
{
    uint64_t fpcr;
    __asm__ volatile("mrs %0, fpcr" : "=r"(fpcr));
    return (fp_mode)fpcr;
}

static inline void fp_mode_set(fp_mode mode)
{
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)mode) : "memory");
}

#else
#error "Skua runs on x86-64 and AArch64"
#endif

/* Switch to `mode`, which is slow only if it differs, and return the mode to switch back to. */
static inline fp_mode fp_mode_swap(fp_mode mode)
{
    fp_mode previous = fp_mode_get();
    if (previous != mode)
        fp_mode_set(mode);
    return previous;
}
