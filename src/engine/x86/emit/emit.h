/* Encodes the few instructions that the translator adds. One call makes one instruction, and none
 * of them touches the flags. The caller has made room. */
#pragma once

#include <string.h>

#include "base/macros.h"
#include "engine/code/arena.h"
#include "engine/x86/decode/decode.h"

enum {
    JUMP_BYTES = 5,
    MOVE_BYTES = 3,
    LONGEST_CHARGE_BYTES = 7,
    SIB_RSP = 0x24,
    PREFIX_FS = 0x64,
    PREFIX_GS = 0x65,
    PREFIX_SHORT_ADDRESS = 0x67,
    HOST_LINE_BYTES = 64,
};

struct emitter {
    uint8_t *at;
    struct arena *arena; /* told of references; may be null for code that is never moved */
};

static inline bool fits_8_bits(int64_t value)
{
    return value == (int8_t)value;
}

static inline bool fits_32_bits(int64_t value)
{
    return value == (int32_t)value;
}

static inline void emit_bytes(struct emitter *e, const void *bytes, size_t size)
{
    memcpy(e->at, bytes, size);
    e->at += size;
}

#define EMIT(e, ...)                                                                               \
    emit_bytes(e, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static inline void emit_32(struct emitter *e, uint32_t value)
{
    emit_bytes(e, &value, sizeof value);
}

static inline void emit_64(struct emitter *e, uint64_t value)
{
    emit_bytes(e, &value, sizeof value);
}

static inline uint8_t modrm(unsigned mod, unsigned reg, unsigned rm)
{
    return mod << 6 | (reg & 7) << 3 | (rm & 7);
}

/* The REX prefix for a 64-bit operation on these registers. */
static inline uint8_t rex_wide(enum reg reg, enum reg rm)
{
    return REX | REX_W | (reg >= R8 ? REX_R : 0) | (rm >= R8 ? REX_B : 0);
}

/* Aims the 32-bit displacement that ends an instruction at `end`. */
static inline void patch_32(uint8_t *end, const void *target)
{
    int32_t distance = (int32_t)((const uint8_t *)target - end);

    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    memcpy(end - sizeof distance, &distance, sizeof distance);
}

/* Another processor sees a store whole only if it lies within a line of the cache. */
static inline bool crosses_line(const void *start, size_t size)
{
    return (uintptr_t)start % HOST_LINE_BYTES + size > HOST_LINE_BYTES;
}

/* Ahead of a branch of `size` bytes, whose displacement may be patched while it runs. The prefixes
 * mean nothing. */
static inline void emit_keep_patchable(struct emitter *e, size_t size)
{
    while (UNLIKELY(crosses_line(e->at + size - 4, 4)))
        EMIT(e, 0x2e);
}

/* nop, of up to 9 bytes */
static inline void emit_nop(struct emitter *e, size_t size)
{
    static const uint8_t FORMS[][16] = {
        {0},
        {0x90},
        {0x66, 0x90},
        {0x0f, 0x1f, 0},
        {0x0f, 0x1f, 0x40},
        {0x0f, 0x1f, 0x44},
        {0x66, 0x0f, 0x1f, 0x44},
        {0x0f, 0x1f, 0x80},
        {0x0f, 0x1f, 0x84},
        {0x66, 0x0f, 0x1f, 0x84},
    };

    emit_bytes(e, FORMS[size], size);
}

static inline void emit_distance(struct emitter *e, const void *target)
{
    e->at += 4;
    patch_32(e->at, target);
}

/* For the four bytes that were just emitted. */
static inline void emit_note(struct emitter *e, enum reference_kind kind)
{
    if (e->arena)
        arena_note(e->arena, e->at - sizeof(uint32_t), kind);
}

static inline void emit_slot_distance(struct emitter *e, const void *slot)
{
    emit_distance(e, slot);
    emit_note(e, REFERS_TO_SLOT);
}

/* For a guest address that was just emitted. A wide one would need other code once it had moved. */
static inline void emit_note_guest(struct emitter *e, guest_addr address)
{
    if (address <= INT32_MAX)
        emit_note(e, REFERS_TO_GUEST);
    else if (e->arena)
        e->arena->references = NULL;
}

/* ModRM and displacement for [base + displacement]; `base` is not rsp or r12. */
static inline void emit_based(struct emitter *e, enum reg reg, enum reg base, int32_t displacement)
{
    if (fits_8_bits(displacement)) {
        EMIT(e, modrm(1, reg, base), displacement);
    } else {
        EMIT(e, modrm(2, reg, base));
        emit_32(e, displacement);
    }
}

/* mov to, from */
static inline void emit_move(struct emitter *e, enum reg to, enum reg from)
{
    EMIT(e, rex_wide(from, to), 0x89, modrm(3, from, to));
}

/* mov reg, [rip + slot] */
static inline void emit_load(struct emitter *e, enum reg reg, const uint64_t *slot)
{
    EMIT(e, rex_wide(reg, RAX), 0x8b, modrm(0, reg, RBP));
    emit_slot_distance(e, slot);
}

/* mov [rip + slot], reg */
static inline void emit_store(struct emitter *e, uint64_t *slot, enum reg reg)
{
    EMIT(e, rex_wide(reg, RAX), 0x89, modrm(0, reg, RBP));
    emit_slot_distance(e, slot);
}

/* mov dword [rip + place], value */
static inline void emit_store_32(struct emitter *e, void *place, uint32_t value)
{
    EMIT(e, 0xc7, modrm(0, 0, RBP));
    emit_slot_distance(e, (uint8_t *)place - sizeof value);
    emit_32(e, value);
}

/* mov reg, value */
static inline void emit_constant(struct emitter *e, enum reg reg, uint64_t value)
{
    if (value > UINT32_MAX) {
        EMIT(e, rex_wide(RAX, reg), 0xb8 | (reg & 7));
        emit_64(e, value);
        return;
    }
    if (reg >= R8)
        EMIT(e, REX | REX_B);
    EMIT(e, 0xb8 | (reg & 7));
    emit_32(e, value);
}

/* mov reg, address; for one that is relative to the guest's code */
static inline void emit_guest_address(struct emitter *e, enum reg reg, guest_addr address)
{
    emit_constant(e, reg, address);
    emit_note_guest(e, address);
}

/* lea reg, [reg + amount] */
static inline void emit_add(struct emitter *e, enum reg reg, int32_t amount)
{
    EMIT(e, rex_wide(reg, reg), 0x8d);
    if (reg == RSP) {
        EMIT(e, modrm(2, RSP, RSP), SIB_RSP);
        emit_32(e, amount);
    } else {
        emit_based(e, reg, reg, amount);
    }
}

/* mov [rsp + offset], r10 */
static inline void emit_store_scratch_on_stack(struct emitter *e, int8_t offset)
{
    EMIT(e, rex_wide(R10, RSP), 0x89, modrm(offset != 0, R10, RSP), SIB_RSP);
    if (offset)
        EMIT(e, offset);
}

/* mov qword [rsp + offset], address; for one that fits */
static inline void emit_store_on_stack(struct emitter *e, int8_t offset, guest_addr address)
{
    EMIT(e, REX | REX_W, 0xc7, modrm(1, 0, RSP), SIB_RSP, offset);
    emit_32(e, address);
    emit_note_guest(e, address);
}

/* push address; for one that fits */
static inline void emit_push(struct emitter *e, guest_addr address)
{
    EMIT(e, 0x68);
    emit_32(e, address);
    emit_note_guest(e, address);
}

/* push r10 */
static inline void emit_push_scratch(struct emitter *e)
{
    EMIT(e, REX | REX_B, 0x50 | (R10 & 7));
}

/* pop r10 */
static inline void emit_pop_scratch(struct emitter *e)
{
    EMIT(e, REX | REX_B, 0x58 | (R10 & 7));
}

/* movzx r10d, byte [r11 + displacement] */
static inline void emit_touch_counter(struct emitter *e, int32_t displacement)
{
    EMIT(e, REX | REX_R | REX_B, 0x0f, 0xb6);
    emit_based(e, R10, R11, displacement);
}

/* jmp target */
static inline void emit_jump(struct emitter *e, const uint8_t *target)
{
    EMIT(e, 0xe9);
    emit_distance(e, target);
}

/* jmp [rip + slot] */
static inline void emit_jump_through(struct emitter *e, const uint64_t *slot)
{
    EMIT(e, 0xff, modrm(0, 4, RBP));
    emit_slot_distance(e, slot);
}

/* call target */
static inline void emit_call_to(struct emitter *e, const uint8_t *target)
{
    EMIT(e, 0xe8);
    emit_distance(e, target);
}

/* jmp gs:[r10 + r10*8], and push gs:[r10 + r10*4]. A fault at these is known by their bytes. */
#define TABLE_JUMP_BYTES 0x65, 0x43, 0xff, 0x24, 0xd2
#define TABLE_PUSH_BYTES 0x65, 0x43, 0xff, 0x34, 0x92

static inline void emit_table_jump(struct emitter *e)
{
    EMIT(e, TABLE_JUMP_BYTES);
}

/* not r10 ; push gs:[r10 + r10*4] ; ret */
static inline void emit_table_return(struct emitter *e)
{
    EMIT(e, rex_wide(RAX, R10), 0xf7, modrm(3, 2, R10), TABLE_PUSH_BYTES, 0xc3);
}
