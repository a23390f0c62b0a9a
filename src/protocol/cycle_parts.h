/* What the processor model spends its cycles on. */
#pragma once

/* PART(name, key in JSON and in the event's name, label) */
#define CYCLE_PARTS(PART)                                                                          \
    PART(ISSUE, "issue", "issuing instructions")                                                   \
    PART(DEPENDENCES, "dependences", "dependences and busy units")                                 \
    PART(BRANCHES, "branches", "mispredicted branches")                                            \
    PART(FETCH, "fetch", "fetching code")                                                          \
    PART(L2, "L2", "waiting for the second-level cache")                                           \
    PART(L3, "L3", "waiting for the third-level cache")                                            \
    PART(MEMORY, "memory", "waiting for memory")                                                   \
    PART(TLB, "TLB", "translating addresses")                                                      \
    PART(SHARING, "sharing", "lines that bounce between cores")                                    \
    PART(STRINGS, "strings", "string instructions")                                                \
    PART(KERNEL, "kernel", "the kernel")

#define CYCLE_PART_ENUMERATOR(name, key, label) CYCLES_##name,
#define CYCLE_PART_KEY(name, key, label) key,
#define CYCLE_PART_LABEL(name, key, label) label,

enum cycle_part {
    CYCLE_PARTS(CYCLE_PART_ENUMERATOR) CYCLE_PART_COUNT,
    USER_PART_COUNT = CYCLES_KERNEL,
};

static inline const char *cycle_part_key(enum cycle_part part)
{
    return (const char *[]){CYCLE_PARTS(CYCLE_PART_KEY)}[part];
}

static inline const char *cycle_part_label(enum cycle_part part)
{
    return (const char *[]){CYCLE_PARTS(CYCLE_PART_LABEL)}[part];
}
