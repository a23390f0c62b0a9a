/* The log of translated code. It has a slot for each instruction, in the order that they ran, so
 * the count of instructions is its only pointer.
 *
 * The slot of a stretch's first instruction holds its word, and so leads to the next stretch. Other
 * words are stale. The planes hold values that only some instructions have. */
#pragma once

#include "engine/probes/stretch.h"

enum plane {
    PLANE_FIRST_ADDRESS, /* for a scattered access, the base */
    PLANE_SECOND_ADDRESS,
    PLANE_END_ADDRESS, /* of a repeated op: the first address again, afterwards */
    PLANE_STACK,       /* the stack pointer, beforehand */
    PLANE_RESULT, /* at a return, its value; of an op that loads the stack pointer, the new one */
    PLANE_GOROUTINE,      /* the register in which Go keeps it */
    PLANE_FIRST_ARGUMENT, /* these three as an allocator is entered */
    PLANE_SECOND_ARGUMENT,
    PLANE_THIRD_ARGUMENT,
    PLANE_COUNT,
};

/* The registers of a scattered access, beforehand. */
struct lane_registers {
    uint8_t indexes[64], mask[64];
    uint8_t unused; /* see how the translator indexes these */
};

/* The slots from `begin`, which starts a stretch, up to `end`. */
struct span {
    const uint32_t *words;
    const uint64_t *planes;
    const struct lane_registers *lanes;
    size_t begin, end;
    guest_addr next_address; /* of the instruction that comes after them */
    guest_addr segment_bases[SEGMENT_COUNT];
};

/* Takes in what the running thread ran. */
void probes_consume(const struct span *span);

/* The word at `slot`. Only the last stretch can have been cut short. */
static inline uint32_t span_word(const struct span *span, size_t slot)
{
    uint32_t word = span->words[slot];

    __builtin_prefetch(&span->words[slot + 128]);
    return LIKELY(slot + word_length(word) <= span->end) ? word
                                                         : stretch_prefix(word, span->end - slot);
}

static inline uint64_t span_value(const struct span *span, enum plane plane, size_t slot)
{
    return span->planes[plane * PLANE_SLOTS + slot];
}

/* The address that ran at `slot`, which starts a stretch or ends the span. */
static inline guest_addr span_address(const struct span *span, size_t slot)
{
    return slot < span->end ? word_stretch(span->words[slot])->address : span->next_address;
}

static inline guest_addr span_access_address(const struct span *span, size_t slot,
                                             const struct data_access *access)
{
    return span->planes[slot + access->in_log] + access->displacement +
           span->segment_bases[access->segment];
}

enum {
    MOST_LANES = 16
};

/* What one op did to memory: it went through the references in order, `rounds` times over, and
 * after each round all addresses moved by `stride`. */
struct references {
    uint64_t rounds;
    int64_t stride;
    unsigned count;
    struct reference {
        guest_addr address;
        const struct data_access *access;
    } items[MOST_LANES];
};

/* `slot` is the stretch's. */
void span_references(const struct span *span, size_t slot, const struct stretch *stretch,
                     unsigned op_index, struct references *references);
