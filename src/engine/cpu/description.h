/* What the virtual CPU says about itself, for /proc, /sys and a program's auxiliary vector. */
#pragma once

#include <stdint.h>
#include <stdio.h>

enum {
    CPU_CACHE_LIMIT = 8
};

struct cpu_cache {
    unsigned type; /* 1 for data, 2 for instructions, 3 for both; 0 past the last cache */
    unsigned level, ways, partitions, line_bytes, sets;
};

struct cpu_cache cpu_describe_cache(int index);
struct cpu_cache cpu_last_cache(void);
unsigned cpu_cache_kib(struct cpu_cache cache);

/* The text of /proc/cpuinfo. */
void cpu_print_info(FILE *out);

struct cpu_capabilities {
    const char *platform;
    uint64_t hwcap, hwcap2;
    uint64_t signal_stack_bytes;
};

struct cpu_capabilities cpu_capabilities(void);
