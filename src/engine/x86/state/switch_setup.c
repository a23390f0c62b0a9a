/* Prepares the host for switch.S: its segment bases, and a handler for translated code's faults. */
#include "engine/x86/state/switch.h"

#include <asm/hwcap2.h>
#include <immintrin.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "base/error.h"
#include "base/macros.h"
#include "engine/memory/layout.h"
#include "engine/memory/reserve.h"

#define SIGNAL_STACK_BYTES (128 * KIB)

#define AT_OFFSET(type, member, offset) _Static_assert(offsetof(type, member) == (offset), #member)
AT_OFFSET(struct cpu, rip, CPU_RIP);
AT_OFFSET(struct cpu, flags, CPU_FLAGS);
AT_OFFSET(struct cpu, fs_base, CPU_FS_BASE);
AT_OFFSET(struct cpu, gs_base, CPU_GS_BASE);
AT_OFFSET(struct cpu, fs_selector, CPU_FS_SELECTOR);
AT_OFFSET(struct cpu, gs_selector, CPU_GS_SELECTOR);
AT_OFFSET(struct cpu, host_state, CPU_HOST_STATE);
AT_OFFSET(struct switch_frame, code, FRAME_CODE);
AT_OFFSET(struct switch_frame, scratch, FRAME_SCRATCH);
AT_OFFSET(struct switch_frame, counter, FRAME_COUNTER);
AT_OFFSET(struct switch_frame, components, FRAME_COMPONENTS);
AT_OFFSET(struct switch_frame, engine_stack, FRAME_ENGINE_STACK);
AT_OFFSET(struct switch_frame, engine_fs, FRAME_ENGINE_FS);
AT_OFFSET(struct switch_frame, table, FRAME_TABLE);
AT_OFFSET(struct switch_frame, segments, FRAME_SEGMENTS);
AT_OFFSET(struct switch_frame, running, FRAME_RUNNING);
AT_OFFSET(struct switch_frame, left_by, FRAME_LEFT_BY);
AT_OFFSET(struct switch_frame, rights, FRAME_RIGHTS);

__attribute__((used)) struct switch_frame switch_frame; /* by switch.S */
struct host_fault host_fault;

/* May run with the guest's FS, so it can use nothing thread-local. It only notes the fault and
 * sends the processor out of translated code. */
__attribute__((no_stack_protector, target("fsgsbase"))) static void
on_host_fault(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    bool from_processor = info->si_code > 0;

    if (from_processor && switch_frame.running) {
        host_fault.pc = registers[REG_RIP];
        host_fault.fault = (struct fault){number, info->si_code, (guest_addr)info->si_addr,
                                          registers[REG_TRAPNO], registers[REG_ERR]};
        registers[REG_RIP] = (greg_t)switch_fault;
        return;
    }
    _writefsbase_u64(switch_frame.engine_fs);
    if (from_processor && guest_copy_recovery(registers[REG_RIP])) {
        registers[REG_RIP] = (greg_t)guest_copy_recovery(registers[REG_RIP]);
        return;
    }
    /* The engine's own crash, or a signal from outside: die of it, and the supervisor will say so.
     */
    signal(number, SIG_DFL);
    if (!from_processor)
        raise(number);
}

__attribute__((target("fsgsbase"))) void switch_use_table(uintptr_t base)
{
    _writegsbase_u64(switch_frame.table = base);
}

__attribute__((target("fsgsbase"))) bool switch_init(void)
{
    static const int FAULTS[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};

    if (!(getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE))
        return false;
    switch_frame.engine_fs = _readfsbase_u64();
    switch_frame.rights = guard_rights;
    switch_use_table(LAYOUT_TABLE);

    stack_t stack = {
        .ss_sp =
            reserve_memory(0, SIGNAL_STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE, GUARD_OPEN),
        .ss_size = SIGNAL_STACK_BYTES,
    };
    struct sigaction action = {.sa_sigaction = on_host_fault,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};

    if (sigaltstack(&stack, NULL))
        die_errno("cannot set a signal stack");
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++)
        sigaction(FAULTS[i], &action, NULL);
    return true;
}
