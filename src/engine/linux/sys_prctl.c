/* prctl and personality. */
#include <errno.h>
#include <linux/securebits.h>
#include <string.h>
#include <sys/prctl.h>

#include "engine/io/perf_event.h"
#include "engine/linux/handlers.h"
#include "engine/machine/model.h"
#include "engine/machine/outcome.h"
#include "engine/task/process.h"
#include "engine/task/rows.h"

enum {
    OPTION_SYSCALL_DISPATCH = 59 /* the 5.10 headers lack it */
};

static long write_int(guest_addr address, int value)
{
    return guest_copy_out(address, &value, sizeof value);
}

static long set_name(guest_addr address)
{
    char name[sizeof current->name] = {0};

    for (size_t i = 0; i < sizeof name - 1 && (i == 0 || name[i - 1]); i++)
        if (!guest_read(address + i, &name[i], 1))
            return -EFAULT;
    memcpy(current->name, name, sizeof name);
    rows_rename(current);
    return 0;
}

static uint64_t capability_bit(uint64_t capability)
{
    return capability < 64 ? 1ULL << capability & ALL_CAPABILITIES : 0;
}

static long control_ambient(struct credentials *own, uint64_t command, uint64_t capability)
{
    uint64_t bit =
        command == PR_CAP_AMBIENT_CLEAR_ALL ? ALL_CAPABILITIES : capability_bit(capability);

    switch (bit ? command : 0) {
    case PR_CAP_AMBIENT_IS_SET:
        return !!(own->ambient & bit);
    case PR_CAP_AMBIENT_RAISE:
        if (!(own->permitted & own->inheritable & bit) ||
            (own->secure_bits & SECBIT_NO_CAP_AMBIENT_RAISE))
            return -EPERM;
        own->ambient |= bit;
        return 0;
    case PR_CAP_AMBIENT_LOWER:
    case PR_CAP_AMBIENT_CLEAR_ALL:
        own->ambient &= ~bit;
        return 0;
    default:
        return -EINVAL;
    }
}

/* Each of these three gives -ENOSYS for an option that is not its own. */
static long control_capabilities(int option, uint64_t value, uint64_t extra)
{
    struct credentials *own = &current->process->credentials;

    switch (option) {
    case PR_CAPBSET_READ:
        return capability_bit(value) ? !!(own->bounding & capability_bit(value)) : -EINVAL;
    case PR_CAPBSET_DROP:
        if (!credentials_capable(CAP_SETPCAP))
            return -EPERM;
        own->bounding &= ~capability_bit(value);
        return capability_bit(value) ? 0 : -EINVAL;
    case PR_GET_KEEPCAPS:
        return !!(own->secure_bits & SECBIT_KEEP_CAPS);
    case PR_SET_KEEPCAPS:
        if (value > 1)
            return -EINVAL;
        own->secure_bits = (own->secure_bits & ~SECBIT_KEEP_CAPS) | (value ? SECBIT_KEEP_CAPS : 0);
        return 0;
    case PR_GET_SECUREBITS:
        return own->secure_bits;
    case PR_SET_SECUREBITS:
        if (!credentials_capable(CAP_SETPCAP) || (value & ~(SECURE_ALL_BITS | SECURE_ALL_LOCKS)))
            return -EPERM;
        own->secure_bits = value;
        return 0;
    case PR_CAP_AMBIENT:
        return control_ambient(own, value, extra);
    default:
        return -ENOSYS;
    }
}

static long control_process(int option, uint64_t value)
{
    struct process *process = current->process;

    switch (option) {
    case PR_GET_PDEATHSIG:
        return write_int(value, process->parent_death_signal);
    case PR_SET_PDEATHSIG:
        if (value > SIGNAL_COUNT)
            return -EINVAL;
        process->parent_death_signal = value;
        return 0;
    case PR_GET_CHILD_SUBREAPER:
        return write_int(value, process->subreaper);
    case PR_SET_CHILD_SUBREAPER:
        process->subreaper = value;
        return 0;
    case PR_GET_DUMPABLE:
        return !process->options.not_dumpable;
    case PR_SET_DUMPABLE:
        if (value > 1)
            return -EINVAL;
        process->options.not_dumpable = !value;
        return 0;
    case PR_GET_NO_NEW_PRIVS:
        return process->options.no_new_privileges;
    case PR_SET_NO_NEW_PRIVS:
        if (value != 1)
            return -EINVAL;
        process->options.no_new_privileges = true;
        return 0;
    case PR_GET_THP_DISABLE:
        return process->options.no_huge_pages;
    case PR_SET_THP_DISABLE:
        process->options.no_huge_pages = value;
        return 0;
    default:
        return -ENOSYS;
    }
}

static long control_thread(int option, uint64_t value)
{
    switch (option) {
    case PR_GET_NAME:
        return guest_copy_out(value, current->name, sizeof current->name);
    case PR_SET_NAME:
        return set_name(value);
    case PR_GET_TIMERSLACK:
        return current->policy.timer_slack_ns;
    case PR_SET_TIMERSLACK:
        current->policy.timer_slack_ns = value ? MIN(value, INT64_MAX) : MODEL_TIMER_SLACK_NS;
        return 0;
    case PR_GET_TID_ADDRESS:
        return guest_copy_out(value, &current->clear_tid_address, sizeof(guest_addr));
    case PR_GET_TSC:
        return write_int(value, PR_TSC_ENABLE);
    case PR_SET_TSC: /* making `rdtsc` fault is not modelled */
        return value == PR_TSC_ENABLE ? 0 : value == PR_TSC_SIGSEGV ? -ENOSYS : -EINVAL;
    case PR_MCE_KILL_GET:
        return PR_MCE_KILL_DEFAULT;
    case PR_GET_TIMING:
    case PR_GET_SPECULATION_CTRL:
    case PR_MCE_KILL:
    case PR_SET_PTRACER:
        return 0;
    case PR_TASK_PERF_EVENTS_DISABLE:
    case PR_TASK_PERF_EVENTS_ENABLE:
        perf_events_switch_own(option == PR_TASK_PERF_EVENTS_ENABLE);
        return 0;
    case PR_SET_SPECULATION_CTRL:
        return -ENXIO;
    case PR_SET_MM:
    case PR_SET_IO_FLUSHER:
        return -EPERM;
    default:
        return -ENOSYS;
    }
}

long sys_prctl(int option, uint64_t value, uint64_t extra)
{
    long result = control_thread(option, value);

    if (result == -ENOSYS)
        result = control_process(option, value);
    if (result == -ENOSYS)
        result = control_capabilities(option, value, extra);
    if (result != -ENOSYS)
        return result;
    /* Linux can be built without the rest, such as seccomp, and programs expect that. */
    if (option == PR_SET_TSC || option == OPTION_SYSCALL_DISPATCH)
        caveat(CAVEAT_UNMODELLED_CALL,
               "prctl option %d is not modelled and failed with EINVAL, so the program may have "
               "taken another path than it does natively",
               option);
    return -EINVAL;
}

/* The layout is the seed's in any case, so the flags are only kept. */
long sys_personality(uint32_t personality)
{
    uint32_t old = current->process->options.personality;

    if (personality != UINT32_MAX)
        current->process->options.personality = personality;
    return old;
}
