/* What is known about how each CPU overcounts retired instructions.
 *
 * Every x86 CPU adds one for each hardware interrupt and page fault. The sources are the data of
 * Weaver's "deterministic" suite, Intel's and AMD's event lists, and the notes in rr and measureme.
 */
#pragma once

#include <stdbool.h>

#include "host/cpus.h"

struct cpu_corrections {
    const char *name;
    unsigned interrupt_event; /* raw: (umask << 8) + event */
    const char *overcounts;   /* what stays in the count after the correction */
};

/* Null if no interrupt event is known. On a hybrid CPU it holds for the P-cores alone. */
const struct cpu_corrections *corrections_for(const struct cpu_identity *cpu);
