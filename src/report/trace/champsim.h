/* ChampSim's trace record. */
#pragma once

#include "protocol/probes.h"

/* 0 marks an empty slot. */
struct champsim_record {
    uint64_t address;
    uint8_t is_branch, taken;
    uint8_t written[2], read[4]; /* registers */
    uint64_t stores[2], loads[4];
};

/* Fills in the registers, and whether it is a branch: all that is the same at each execution. */
void champsim_describe(struct champsim_record *record,
                       const struct instruction_record *instruction);

/* Gives false if there is no slot for it. */
bool champsim_add_access(struct champsim_record *record, bool is_load, uint64_t address);
