/* Reads single x86-64 instructions. `bytes` may reach beyond the instruction. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct assembly {
    char text[96];
    unsigned length; /* 0 if it is no instruction */
};

struct assembly machine_code_text(const uint8_t *code, size_t bytes, uint64_t address);

struct branch_target {
    uint64_t address; /* 0 if there is none that is fixed */
    bool is_slot;     /* which holds where it goes */
};

/* Of a call or a jump. An `endbr64` ahead of it is skipped. */
struct branch_target machine_code_target(const uint8_t *code, size_t bytes, uint64_t address);
