/* A stretch is a run of adjacent instructions of one function, with no branch inside that is taken.
 * The translator drafts them, and the log names each by a word: its index, whether it may
 * turn, and its length.
 *
 * Where stretches begin and end is the translator's business, so no result may depend on it. */
#pragma once

#include "engine/probes/cycles/timing.h"
#include "engine/probes/origin.h"

enum {
    WORD_TURN_SHIFT = 6,
    WORD_INDEX_SHIFT = 7,
    STRETCH_MOST_OPS = (1 << WORD_TURN_SHIFT) - 1,
    STRETCH_MOST_BYTES = 255,
    STRETCH_MOST_CONDITIONALS = 8,
    OP_MOST_ACCESSES = 2,
};

#define MOST_STRETCHES (1UL << (32 - WORD_INDEX_SHIFT))

enum segment {
    SEGMENT_FLAT,
    SEGMENT_FS,
    SEGMENT_GS,
    SEGMENT_COUNT,
};

/* The distance between two planes of the log. The odd part keeps them from sharing sets of the
 * host's cache. */
#define PLANE_SLOTS (8 * MIB + 136)

/* One memory operand. Its address is a value in the log, which others of the stretch may share,
 * plus its displacement and its segment's base. */
struct data_access {
    uint32_t in_log; /* from the first plane's slot for the stretch */
    int16_t displacement;
    uint16_t bytes;
    bool loads, stores;
    uint8_t segment;
    uint8_t op;
};

enum op_form {
    FORM_PLAIN,
    FORM_SYSCALL,
    FORM_REPEATED,
    FORM_SCATTERED, /* a gather or a scatter */
};

/* One instruction. */
struct op {
    uint8_t offset, length;
    uint8_t branch; /* enum branch_kind */
    uint8_t form;   /* enum op_form */
    uint8_t first_access, access_count;
    bool may_turn;       /* it may call or return, or lead to another function */
    bool loads_stack;    /* under WATCH_STACK; it ends its stretch */
    bool may_enter_line; /* it is the first, or starts in another 64 bytes than the one before */
    struct lanes {
        uint8_t count, index_bytes, scale;
        bool has_bit_mask;   /* or else each lane's sign says whether it is active */
    } lanes;                 /* of FORM_SCATTERED */
    uint32_t inlining;       /* see `struct origin` */
    uint32_t block;          /* the number of the basic block that starts here, once known */
    struct op_timing timing; /* under WATCH_TIMING */
};

/* Some of a stretch's bytes. */
struct extent {
    uint8_t offset, bytes;
};

struct stretch {
    uint8_t op_count : 7;
    bool may_turn : 1; /* that of the last op */
    uint8_t bytes;
    bool has_copy : 1;       /* an op with TIMING_COPIES */
    uint8_t crossing_op : 7; /* the first to reach a second line of the instruction cache, or 0 */
    uint8_t branch : 3;      /* that of the last op */
    uint8_t branches : 4;
    uint8_t access_count, kept_accesses;     /* its own; and with those of longer ones like it */
    uint8_t loads, stores;                   /* none of them by a repeated or scattered op */
    struct extent first_code, crossing_code; /* of the first and the crossing op */
    uint32_t owner;
    guest_addr address;
    const struct function *function;
    const struct data_access *accesses;
    struct op *ops;
    uint64_t offset;     /* in its function's object */
    const uint8_t *code; /* only for a trace */
};

_Static_assert(sizeof(struct stretch) == 64, "one line of the host's cache");

/* By index. What the fastest probes need lies apart, to take less of the host's cache. */
extern struct stretch *stretches;
extern uint64_t *stretch_executions;
extern uint32_t stretch_count;

struct stretch_draft {
    struct origin origin;
    guest_addr address;
    unsigned op_count, bytes, access_count, conditional_count;
    struct op ops[STRETCH_MOST_OPS];
    struct data_access accesses[STRETCH_MOST_OPS * OP_MOST_ACCESSES];
    uint8_t code[STRETCH_MOST_BYTES];
};

void stretch_init(void);

void stretch_begin(struct stretch_draft *draft, guest_addr address);
bool stretch_has_room(const struct stretch_draft *draft, guest_addr address, unsigned length);

/* Where the log holds a value of the draft's next op, for `in_log`. */
static inline uint32_t stretch_next_in_log(const struct stretch_draft *draft, unsigned plane)
{
    return plane * PLANE_SLOTS + draft->op_count;
}

/* Fills in what ties `op` to the draft and its accesses. `target` is a direct branch's. */
void stretch_add(struct stretch_draft *draft, struct op op, const struct data_access *accesses,
                 const uint8_t *code, guest_addr target);

/* Makes a stretch that ends at each of the draft's branches, and one that ends where it does. Their
 * indexes follow each other, from the one given. Equal drafts get equal indexes. */
uint32_t stretch_finish(const struct stretch_draft *draft);

/* The word for the first ops of a stretch that was cut short. */
uint32_t stretch_prefix(uint32_t word, unsigned op_count);

static inline uint32_t stretch_word(uint32_t index)
{
    return index << WORD_INDEX_SHIFT | stretches[index].may_turn << WORD_TURN_SHIFT |
           stretches[index].op_count;
}

static inline size_t word_index(uint32_t word)
{
    return (size_t)word >> WORD_INDEX_SHIFT;
}

static inline uint32_t word_length(uint32_t word)
{
    return word & STRETCH_MOST_OPS;
}

static inline uint32_t word_may_turn(uint32_t word)
{
    return word >> WORD_TURN_SHIFT & 1;
}

static inline struct stretch *word_stretch(uint32_t word)
{
    return &stretches[word_index(word)];
}

static inline struct code_place stretch_place(const struct stretch *stretch, unsigned op)
{
    return (struct code_place){stretch->offset + stretch->ops[op].offset,
                               stretch->function->start.object};
}

/* Adds the events that `times` executions of one op are sure to have. */
void stretch_count_op(const struct stretch *stretch, const struct op *op, uint64_t times,
                      uint64_t counts[COUNTER_COUNT]);
