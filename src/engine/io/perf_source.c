#include "engine/io/perf_source.h"

/* Event and unit mask, as Intel's architectural events and AMD's have them. */
enum {
    RAW_INSTRUCTIONS = 0x00c0,
    RAW_FIXED_INSTRUCTIONS = 0x0100,
    RAW_CORE_CYCLES = 0x003c,
    RAW_FIXED_CORE_CYCLES = 0x0200,
    RAW_REFERENCE_CYCLES = 0x0300,
    RAW_AMD_CYCLES = 0x0076,
    RAW_INTERRUPTS = 0x01cb,
    RAW_AMD_INTERRUPTS = 0x002c,
    RAW_CONTROL_BITS = 0x530000, /* the modes, the interrupt and the switch: Linux sets its own */
};

static enum perf_source raw_source(uint64_t config)
{
    switch (config & ~(uint64_t)RAW_CONTROL_BITS) {
    case RAW_INSTRUCTIONS:
    case RAW_FIXED_INSTRUCTIONS:
        return PERF_SOURCE_INSTRUCTIONS;
    case RAW_CORE_CYCLES:
    case RAW_FIXED_CORE_CYCLES:
    case RAW_REFERENCE_CYCLES:
    case RAW_AMD_CYCLES:
        return PERF_SOURCE_CYCLES;
    case RAW_INTERRUPTS:
    case RAW_AMD_INTERRUPTS:
        return PERF_SOURCE_NOTHING;
    default:
        return PERF_SOURCE_UNKNOWN;
    }
}

static enum perf_source software_source(const struct perf_event_attr *attributes)
{
    switch (attributes->config) {
    case PERF_COUNT_SW_CPU_CLOCK:
    case PERF_COUNT_SW_TASK_CLOCK:
        return PERF_SOURCE_TASK_CLOCK;
    case PERF_COUNT_SW_CONTEXT_SWITCHES:
        return attributes->exclude_kernel ? PERF_SOURCE_NOTHING : PERF_SOURCE_SWITCHES;
    case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
    case PERF_COUNT_SW_ALIGNMENT_FAULTS:
    case PERF_COUNT_SW_EMULATION_FAULTS:
    case PERF_COUNT_SW_DUMMY:
        return PERF_SOURCE_NOTHING;
    default:
        return PERF_SOURCE_UNKNOWN;
    }
}

static enum perf_source generic_source(uint64_t config)
{
    if (config == PERF_COUNT_HW_CPU_CYCLES || config == PERF_COUNT_HW_REF_CPU_CYCLES)
        return PERF_SOURCE_CYCLES;
    return config == PERF_COUNT_HW_INSTRUCTIONS ? PERF_SOURCE_INSTRUCTIONS : PERF_SOURCE_UNKNOWN;
}

/* The virtual kernel takes time, but runs no instructions. */
enum perf_source perf_source_of(const struct perf_event_attr *attributes)
{
    enum perf_source source = attributes->type == PERF_TYPE_SOFTWARE ? software_source(attributes)
                              : attributes->type == PERF_TYPE_RAW ? raw_source(attributes->config)
                              : attributes->type == PERF_TYPE_HARDWARE
                                  ? generic_source(attributes->config)
                                  : PERF_SOURCE_UNKNOWN;

    if (source == PERF_SOURCE_INSTRUCTIONS && attributes->exclude_user)
        return PERF_SOURCE_UNKNOWN;
    if (source == PERF_SOURCE_CYCLES && attributes->exclude_user)
        return attributes->exclude_kernel ? PERF_SOURCE_NOTHING : PERF_SOURCE_KERNEL_CYCLES;
    return source == PERF_SOURCE_CYCLES && attributes->exclude_kernel ? PERF_SOURCE_USER_CYCLES
                                                                      : source;
}

/* A cycle is a tick of the virtual clock, whatever drives that. */
uint64_t perf_source_total(enum perf_source source, const struct thread *thread)
{
    const struct schedule *schedule = &thread->schedule;

    switch (source) {
    case PERF_SOURCE_INSTRUCTIONS:
        return thread->instructions;
    case PERF_SOURCE_USER_CYCLES:
        return schedule->user_ticks;
    case PERF_SOURCE_KERNEL_CYCLES:
        return schedule->system_ticks;
    case PERF_SOURCE_CYCLES:
        return schedule->user_ticks + schedule->system_ticks;
    case PERF_SOURCE_TASK_CLOCK:
        return (schedule->user_ticks + schedule->system_ticks) / ENGINE_TICKS_PER_NS;
    case PERF_SOURCE_SWITCHES:
        return schedule->switches + schedule->preemptions;
    default:
        return 0;
    }
}
