/* fiber.c: x86-64 and glibc only.
 *
 * Thieves write to their victims' thread-local variables, so each fiber needs a block of its own,
 * and only the C library can make one. So each fiber has a lender: a real thread that is started on
 * the fiber's stack and sleeps there. The fiber runs below its frames, with its thread pointer.
 */
#include "fiber.h"

#include "libc.h"

#include <asm/prctl.h>
#include <err.h>
#include <linux/futex.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

enum {
    HAS_FSGSBASE = 2,    /* in AT_HWCAP2, from Linux 5.9 */
    LENDERS_ROOM = 8192, /* for the calls that a lender makes */
    SAVED_REGISTERS = 6
};

static bool has_wrfsbase;

void swap_stacks(void **save, void *load);
__asm__(".pushsection .text\n"
        "swap_stacks:\n"
        "    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "    mov %rsp, (%rdi)\n"
        "    mov %rsi, %rsp\n"
        "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "    ret\n"
        ".popsection");

/* syscall() is simulated, and would touch errno, which a lender has lent. */
static void call_real_kernel(long number, uintptr_t a, uintptr_t b, uintptr_t c)
{
    __asm__ volatile("xor %%r10d, %%r10d; syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c)
                     : "rcx", "r10", "r11", "memory");
}

static void *lend(void *arg)
{
    struct fiber *fiber = arg;
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    fiber->stack_pointer = (void *)((frame - LENDERS_ROOM) / LENDERS_ROOM * LENDERS_ROOM);
    sem_post(&fiber->is_lent);
    while (!__atomic_load_n(&fiber->is_returned, __ATOMIC_ACQUIRE))
        call_real_kernel(SYS_futex, (uintptr_t)&fiber->is_returned, FUTEX_WAIT_PRIVATE, 0);
    return NULL;
}

static void dismiss_lender(struct fiber *fiber)
{
    __atomic_store_n(&fiber->is_returned, true, __ATOMIC_RELEASE);
    call_real_kernel(SYS_futex, (uintptr_t)&fiber->is_returned, FUTEX_WAKE_PRIVATE, 1);
    FROM_LIBC(pthread_join)(fiber->lender, NULL);
    fiber->is_returned = false;
}

static void start_lender(struct fiber *fiber, void *stack, size_t size)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, size);
    sem_init(&fiber->is_lent, 0, 0);
    if (FROM_LIBC(pthread_create)(&fiber->lender, &attributes, lend, fiber) != 0)
        errx(EXIT_FAILURE, "cannot start a real thread for each simulated one");
    pthread_attr_destroy(&attributes);
    while (sem_wait(&fiber->is_lent) != 0) {
    }
}

void fiber_prepare(struct fiber *fiber, void *stack, size_t size, void (*entry)(void))
{
    has_wrfsbase = (getauxval(AT_HWCAP2) & HAS_FSGSBASE) && !getenv("SKUA_SIMULATE_NO_FSGSBASE");
    if (fiber->lender)
        dismiss_lender(fiber);
    start_lender(fiber, stack, size);

    /* What swap_stacks() pops, and above it the return address that `entry` never uses. */
    uintptr_t *top = fiber->stack_pointer;
    top[-1] = 0;
    top[-2] = (uintptr_t)entry;
    fiber->stack_pointer = top - 2 - SAVED_REGISTERS;
}

/* glibc's pthread_t is the thread pointer. The system call gives the same results, more slowly. */
void fiber_switch(struct fiber *from, struct fiber *to)
{
    if (has_wrfsbase)
        __asm__ volatile("wrfsbase %0" : : "r"(to->lender) : "memory");
    else
        call_real_kernel(SYS_arch_prctl, ARCH_SET_FS, to->lender, 0);
    swap_stacks(&from->stack_pointer, to->stack_pointer);
}
