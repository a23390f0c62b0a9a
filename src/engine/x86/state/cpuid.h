/* The virtual CPU's answers to `cpuid`. */
#pragma once

#include <stdint.h>

struct cpuid_answer {
    uint32_t eax, ebx, ecx, edx;
};

struct cpuid_answer cpuid_ask(uint32_t leaf, uint32_t subleaf, uint32_t core);

struct cpuid_answer cpuid_ask_host(uint32_t leaf, uint32_t subleaf);

/* The host's family, model and stepping. */
extern uint32_t cpuid_host_signature;

/* Returns null, or the first feature of the model that the host lacks. */
const char *cpuid_init(void);
