/* traps NAME ROUNDS: repeats one instruction or call that a translator cannot simply copy. With no
 * argument, it lists their names. */
#include <asm/prctl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static _Alignas(64) char area[4096];
static struct timespec now;

#define INSTRUCTIONS(text)                                                                         \
    __asm__ volatile(text : : "S"(area) : "rax", "rbx", "rcx", "rdx", "xmm0", "cc", "memory")

#define TRAPS(TRAP)                                                                                \
    TRAP(gs, INSTRUCTIONS("incq %%gs:0"))                                                          \
    TRAP(getcpu, sched_getcpu())                                                                   \
    TRAP(clock_gettime, clock_gettime(CLOCK_MONOTONIC, &now))                                      \
    TRAP(getppid, getppid())                                                                       \
    TRAP(signal, raise(SIGUSR1))                                                                   \
    TRAP(rdtsc, INSTRUCTIONS("rdtsc"))                                                             \
    TRAP(pause, INSTRUCTIONS("pause"))                                                             \
    TRAP(rsqrtps, INSTRUCTIONS("rsqrtps %%xmm0, %%xmm0"))                                          \
    TRAP(cpuid, INSTRUCTIONS("xor %%eax, %%eax; cpuid"))                                           \
    TRAP(rdrand, INSTRUCTIONS("rdrand %%rax"))                                                     \
    TRAP(xgetbv, INSTRUCTIONS("xor %%ecx, %%ecx; xgetbv"))                                         \
    TRAP(popf, INSTRUCTIONS("lea -128(%%rsp), %%rsp; pushf; popf; lea 128(%%rsp), %%rsp"))         \
    TRAP(xsave, INSTRUCTIONS("mov $6, %%eax; xor %%edx, %%edx; xsave (%0); xrstor (%0)"))          \
    TRAP(fnstenv, INSTRUCTIONS("fnstenv (%0); fldenv (%0)"))                                       \
    TRAP(fyl2x, INSTRUCTIONS("fld1; fldpi; fyl2x; fstp %%st"))                                     \
    TRAP(wrgsbase, INSTRUCTIONS("wrgsbase %0"))

static void ignore(int number)
{
    (void)number;
}

int main(int argc, char **argv)
{
    long rounds = argc == 3 ? strtol(argv[2], NULL, 10) : 0;

    syscall(SYS_arch_prctl, ARCH_SET_GS, area);
    signal(SIGUSR1, ignore);
#define REPEAT(name, statement)                                                                    \
    if (argc == 1)                                                                                 \
        puts(#name);                                                                               \
    for (long left = rounds && strcmp(argv[1], #name) == 0 ? rounds : 0; left > 0; left--)         \
        statement;
    TRAPS(REPEAT)
}
