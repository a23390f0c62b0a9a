/* The settings that `doctor` reads and `quiet` changes. */
#pragma once

#include "host/files.h"

#define KNOB_GOVERNOR HOST_CPUS "/cpu%d/cpufreq/scaling_governor"
#define KNOB_INTEL_NO_TURBO HOST_CPUS "/intel_pstate/no_turbo"
#define KNOB_BOOST HOST_CPUS "/cpufreq/boost"
#define KNOB_CPU_BOOST HOST_CPUS "/cpu%d/cpufreq/boost"
#define KNOB_ASLR "/proc/sys/kernel/randomize_va_space"
#define KNOB_NMI_WATCHDOG "/proc/sys/kernel/nmi_watchdog"
#define KNOB_SWAPPINESS "/proc/sys/vm/swappiness"
#define KNOB_HUGE_PAGES "/sys/kernel/mm/transparent_hugepage/enabled"
#define KNOB_INTERRUPTS "/proc/irq/[0-9]*/smp_affinity"

#define CGROUP_V1_CPUSETS "/sys/fs/cgroup/cpuset"
#define CGROUP_V2 "/sys/fs/cgroup"

/* The cpusets that `quiet` makes: for the command, and under version 1 for all other tasks. */
#define CPUSET_RESERVED "/steady-reserved"
#define CPUSET_OTHERS "/steady-others"
