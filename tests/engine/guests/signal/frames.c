/* What a handler sees of the code that it interrupted, and what it can change. */
// flags: -lm
#include <fenv.h>
#include <setjmp.h>
#include <ucontext.h>

#include "tasks.h"

#define STACK_AUTODISARM (int)(1U << 31)

static char signal_stack[1 << 16];
static sigjmp_buf escape;
static stack_t stack_in_handler;
static bool ran_on_signal_stack;

static void edit_registers(int number, siginfo_t *info, void *opaque)
{
    ucontext_t *context = opaque;
    greg_t *regs = context->uc_mcontext.gregs;
    fpregset_t state = context->uc_mcontext.fpregs;
    const struct _fpx_sw_bytes *notes = (const void *)((char *)state + 464);

    EXPECT(number == SIGILL && info->si_addr == (void *)regs[REG_RIP] && regs[REG_TRAPNO] == 6);
    EXPECT((char *)info - (char *)context == 304 && (uintptr_t)context % 16 == 0);
    EXPECT((uintptr_t)state % 64 == 0 && notes->magic1 == FP_XSTATE_MAGIC1);
    EXPECT(*(uint32_t *)((char *)state + notes->xstate_size) == FP_XSTATE_MAGIC2);
    EXPECT((greg_t)state + notes->extended_size <= regs[REG_RSP] - 128);
    EXPECT(fegetround() == FE_TONEAREST && (regs[REG_EFL] & 1));
    EXPECT(regs[REG_RBX] == 11 && state->_xmm[7].element[0] == 22);
    regs[REG_RBX] = 33;
    state->_xmm[7].element[0] = 44;
    regs[REG_RIP] += 2;
    sigaddset(&context->uc_sigmask, SIGUSR2);
}

static void restores_an_edited_frame(void)
{
    long general = 11, vector = 22;
    bool carry;

    on_signal(SIGILL, edit_registers, 0);
    fesetround(FE_UPWARD);
    __asm__ volatile("movq %1, %%xmm7; stc; ud2; setc %2; movq %%xmm7, %1"
                     : "+b"(general), "+c"(vector), "=d"(carry)
                     :
                     : "xmm7", "memory");
    EXPECT(general == 33 && vector == 44 && carry && fegetround() == FE_UPWARD);
    EXPECT(raise(SIGUSR2) == 0 && is_pending(SIGUSR2));
}

static void note_stack(int number, siginfo_t *info, void *context)
{
    (void)info;
    ran_on_signal_stack = (size_t)((char *)context - signal_stack) < sizeof signal_stack;
    EXPECT(sigaltstack(NULL, &stack_in_handler) == 0);
    if (stack_in_handler.ss_flags == SS_ONSTACK)
        EXPECT_ERROR(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL), EPERM);
    if (number == SIGSEGV)
        siglongjmp(escape, 1);
}

static void lose_the_stack(void)
{
    __asm__ volatile("xor %%esp, %%esp; push %%rax" ::: "memory");
}

static void uses_the_signal_stack(void)
{
    stack_t stack = {signal_stack, 0, sizeof signal_stack};

    EXPECT_ERROR(sigaltstack(&(stack_t){signal_stack, 0, 100}, NULL), ENOMEM);
    EXPECT(sigaltstack(&stack, NULL) == 0);
    on_signal(SIGUSR1, note_stack, 0);
    EXPECT(raise(SIGUSR1) == 0 && !ran_on_signal_stack && stack_in_handler.ss_flags == 0);

    on_signal(SIGSEGV, note_stack, 0);
    EXPECT(run_child(lose_the_stack) == -SIGSEGV);
    on_signal(SIGSEGV, note_stack, SA_ONSTACK);
    if (!sigsetjmp(escape, 1))
        lose_the_stack();
    EXPECT(ran_on_signal_stack && stack_in_handler.ss_flags == SS_ONSTACK);

    stack.ss_flags = STACK_AUTODISARM;
    on_signal(SIGUSR1, note_stack, SA_ONSTACK);
    EXPECT(sigaltstack(&stack, NULL) == 0 && raise(SIGUSR1) == 0);
    EXPECT(ran_on_signal_stack && stack_in_handler.ss_flags == SS_DISABLE);
    EXPECT(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == STACK_AUTODISARM);
}

static void fault_while_blocked(void)
{
    mask_signal(SIG_BLOCK, SIGILL);
    __builtin_trap();
}

static void return_to_no_frame(void)
{
    signal(SIGSEGV, SIG_DFL);
    __asm__ volatile("xor %%esp, %%esp; syscall" : : "a"(SYS_rt_sigreturn));
}

int main(void)
{
    restores_an_edited_frame();
    uses_the_signal_stack();
    EXPECT(run_child(fault_while_blocked) == -SIGILL);
    EXPECT(run_child(return_to_no_frame) == -SIGSEGV);
    return 0;
}
