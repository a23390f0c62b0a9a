/* The system call that only x86 has. */
#include <asm/prctl.h>
#include <errno.h>

#include "engine/linux/handlers.h"
#include "engine/memory/layout.h"
#include "engine/sched/scheduler.h"
#include "engine/x86/state/registers.h"

static long set_base(guest_addr *base, uint16_t *selector, guest_addr value)
{
    if (value >= LAYOUT_USER_END)
        return -EPERM;
    *base = value;
    *selector = 0;
    return 0;
}

long sys_arch_prctl(int code, guest_addr argument)
{
    struct cpu *cpu = thread_cpu(current);
    uint64_t components = cpu_state_components();

    switch (code) {
    case ARCH_SET_FS:
        return set_base(&cpu->fs_base, &cpu->fs_selector, argument);
    case ARCH_SET_GS:
        return set_base(&cpu->gs_base, &cpu->gs_selector, argument);
    case ARCH_GET_FS:
        return guest_copy_out(argument, &cpu->fs_base, sizeof cpu->fs_base);
    case ARCH_GET_GS:
        return guest_copy_out(argument, &cpu->gs_base, sizeof cpu->gs_base);
    case ARCH_GET_CPUID:
        return 1;
    case ARCH_SET_CPUID:
        return -ENODEV;
    case ARCH_GET_XCOMP_SUPP:
    case ARCH_GET_XCOMP_PERM:
        return guest_copy_out(argument, &components, sizeof components);
    case ARCH_REQ_XCOMP_PERM:
        return -EOPNOTSUPP;
    default: /* shadow stacks and address masking, which the virtual CPU lacks */
        return -EINVAL;
    }
}
