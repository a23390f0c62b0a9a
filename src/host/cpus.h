/* Sets of CPUs in the kernel's two spellings, and what kind of CPU this machine has. */
#pragma once

#include <sched.h>
#include <stdbool.h>

#define CPUS_FOR_EACH(cpu, cpus)                                                                   \
    for (int cpu = cpus_next(cpus, 0); cpu < CPU_SETSIZE; cpu = cpus_next(cpus, cpu + 1))

/* The lowest CPU of the set that is `from` or above, or CPU_SETSIZE. */
int cpus_next(const cpu_set_t *cpus, int from);

/* "0-3,8". An empty text is the empty set. */
bool cpus_parse_list(const char *text, cpu_set_t *cpus);
char *cpus_format_list(const cpu_set_t *cpus);

/* "1,0000010f": hexadecimal, in groups of 32 CPUs. */
bool cpus_parse_mask(const char *text, cpu_set_t *cpus);
char *cpus_format_mask(const cpu_set_t *cpus);

/* The list in one of the host's files; empty if there is none. */
cpu_set_t cpus_read_list(const char *path);

/* The hardware threads of one core, `cpu` among them. */
cpu_set_t cpus_of_core(int cpu);

cpu_set_t cpus_without(const cpu_set_t *cpus, const cpu_set_t *removed);
bool cpus_overlap(const cpu_set_t *a, const cpu_set_t *b);

struct cpu_identity {
    bool is_intel, is_amd, is_virtual;
    int family, model;
    char name[64];
};

struct cpu_identity cpus_identify(void);
