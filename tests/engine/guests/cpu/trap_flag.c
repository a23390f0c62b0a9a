// flags: -mno-red-zone
/* A program that single-steps itself sees each of its own instructions. */
#include "guest.h"

#include <ucontext.h>

enum {
    TRAP_FLAG = 0x100,
    MOST_STEPS = 32,
};

extern const char traced_start[], traced_end[];
static volatile long offsets[MOST_STEPS], steps;

static void on_step(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

    EXPECT(number == SIGTRAP && info->si_code == TRAP_TRACE && steps < MOST_STEPS);
    offsets[steps++] = registers[REG_RIP] - (greg_t)traced_start;
    if (registers[REG_RIP] == (greg_t)traced_end)
        registers[REG_EFL] &= ~TRAP_FLAG;
}

int main(void)
{
    struct sigaction action = {.sa_sigaction = on_step, .sa_flags = SA_SIGINFO};

    EXPECT(sigaction(SIGTRAP, &action, NULL) == 0);
    __asm__ volatile("pushfq; orq %0, (%%rsp); popfq\n"
                     "traced_start: mov $3, %%ecx\n"
                     "1: inc %%r11; loop 1b\n"
                     "call 2f; jmp traced_end\n"
                     "2: ret\n"
                     "traced_end:" ::"i"(TRAP_FLAG)
                     : "rcx", "r11", "memory");
    EXPECT(steps == 10);
    for (long i = 0; i < steps; i++)
        printf("%ld\n", offsets[i]);
    return 0;
}
