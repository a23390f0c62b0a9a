#include "engine/x86/emit/builder.h"

#include "engine/x86/emit/rewrite.h"

struct builder builder_open(struct arena *arena, int32_t lag)
{
    return (struct builder){.out = {arena->code, arena}, .arena = arena, .lag = lag};
}

void builder_close(struct builder *b)
{
    b->arena->code = b->out.at;
}

static void add_site(struct builder *b, guest_addr rip, enum reg borrowed, bool copies)
{
    b->arena->sites[b->arena->site_count] = (struct site){
        (uintptr_t)b->out.at, b->lag, rip, borrowed, b->is_parked, CHECK_NONE, copies, false};
    __atomic_store_n(&b->arena->site_count, b->arena->site_count + 1, __ATOMIC_RELEASE);
}

void builder_site(struct builder *b, guest_addr rip, enum reg borrowed)
{
    add_site(b, rip, borrowed, false);
    b->copies_end = NULL;
}

void builder_unpark(struct builder *b)
{
    if (b->is_parked)
        emit_load(&b->out, R11, &SLOTS->parked_counter);
    b->is_parked = false;
}

void builder_join(struct builder *b)
{
    builder_unpark(b);
    b->scratch = SCRATCH_NOTHING;
}

void builder_set_lag(struct builder *b, int32_t lag)
{
    builder_unpark(b);
    if (lag != b->lag)
        emit_add(&b->out, R11, b->lag - lag);
    b->lag = lag;
}

void builder_check_budget(struct builder *b, guest_addr rip, int32_t ahead)
{
    builder_join(b);
    builder_site(b, rip, REG_COUNT);
    b->arena->sites[b->arena->site_count - 1].check =
        ahead ? CHECK_AHEAD_OF_BRANCH : CHECK_AFTER_BRANCH;
    emit_touch_counter(&b->out, b->lag + ahead);
}

static void load_scratch(struct builder *b, enum scratch wanted)
{
    if (b->scratch != wanted)
        emit_load(&b->out, R10,
                  wanted == SCRATCH_GUEST_R10 ? &SLOTS->guest_r10 : &SLOTS->guest_r11);
    b->scratch = wanted;
}

void builder_load_stolen(struct builder *b, uint8_t reads, uint8_t writes)
{
    if ((reads | writes) & STOLEN_R11 && !b->is_parked) {
        emit_store(&b->out, &SLOTS->parked_counter, R11);
        if (reads & STOLEN_R11 && b->scratch == SCRATCH_GUEST_R11)
            emit_move(&b->out, R11, R10);
        else if (reads & STOLEN_R11)
            emit_load(&b->out, R11, &SLOTS->guest_r11);
        b->is_parked = true;
    }
    if (reads & STOLEN_R10)
        load_scratch(b, SCRATCH_GUEST_R10);
    else if (writes & STOLEN_R10 || (writes && b->scratch == SCRATCH_GUEST_R11))
        b->scratch = SCRATCH_NOTHING;
}

static void store_stolen(struct builder *b, uint8_t writes)
{
    if (writes & STOLEN_R10) {
        emit_store(&b->out, &SLOTS->guest_r10, R10);
        b->scratch = SCRATCH_GUEST_R10;
    }
    if (writes & STOLEN_R11)
        emit_store(&b->out, &SLOTS->guest_r11, R11);
}

static bool can_rename(const struct builder *b, const struct instruction *instruction)
{
    return (instruction->reads | instruction->writes) == STOLEN_R11 && !b->is_parked &&
           !(instruction->r11_fields & FIELD_OTHER) && !instruction->rewrite;
}

/* The instruction with r10 for r11, in `bytes`, and r10 loaded for it. Their numbers differ in the
 * lowest bit. */
static struct instruction rename_r11(struct builder *b, const struct instruction *instruction,
                                     uint8_t bytes[LONGEST_INSTRUCTION + 2])
{
    struct instruction renamed = *instruction;
    unsigned fields = instruction->r11_fields;
    uint8_t *opcode = bytes + instruction->opcode_at;

    memcpy(bytes, instruction->bytes, instruction->length);
    opcode[-1] ^= fields & FIELD_VEX ? 8 : 0; /* there is a prefix, for the register's top bit */
    opcode[0] ^= fields & FIELD_OPCODE ? 1 : 0;
    opcode[1] ^= (fields & FIELD_RM ? 1 : 0) | (fields & FIELD_REG ? 8 : 0);
    opcode[2] ^= (fields & FIELD_BASE ? 1 : 0) | (fields & FIELD_INDEX ? 8 : 0);
    renamed.bytes = bytes;
    renamed.padded = true;
    if (instruction->reads)
        load_scratch(b, SCRATCH_GUEST_R11);
    b->scratch = SCRATCH_GUEST_R11;
    return renamed;
}

enum reg builder_spare_base(const struct instruction *instruction, uint32_t used)
{
    enum reg reg = instruction->rex & REX_B ? R15 : RDI;

    used |= 1 << RSP | 1 << RBP | 1 << R10 | 1 << R11 | 1 << R12 | 1 << R13;
    while (used & 1U << reg)
        reg--;
    return reg;
}

/* Gives a RIP-relative operand the cheapest form that reaches its target from here. `original` is
 * the guest's instruction, of which `instruction` may be a rewritten form. */
static void copy_relocated(struct builder *b, const struct instruction *instruction,
                           const struct instruction *original)
{
    struct emitter *e = &b->out;
    const uint8_t *bytes = instruction->bytes;
    size_t head = instruction->opcode_at + 1, tail = instruction->length - head - 5;
    unsigned reg_field = bytes[head] >> 3;
    int64_t distance = (int64_t)(instruction->target - (uintptr_t)(e->at + instruction->length));
    bool absolute = fits_32_bits((int64_t)instruction->target) && !(instruction->rex & REX_X) &&
                    instruction->length < LONGEST_INSTRUCTION;
    enum reg base = REG_COUNT;

    if (!absolute && !fits_32_bits(distance)) {
        base = builder_spare_base(instruction, decode_used_registers(original));
        emit_store(e, &SLOTS->borrowed, base);
        emit_guest_address(e, base, instruction->target);
    }
    builder_site(b, instruction->address, base);
    emit_bytes(e, bytes, head);
    if (base != REG_COUNT) {
        EMIT(e, modrm(0, reg_field, base));
    } else if (absolute) {
        EMIT(e, modrm(0, reg_field, RSP), 0x25);
        emit_32(e, instruction->target);
        emit_note_guest(e, instruction->target);
    } else {
        EMIT(e, bytes[head]);
        emit_32(e, distance);
        emit_note_guest(e, instruction->target);
    }
    emit_bytes(e, bytes + head + 5, tail);
    if (base != REG_COUNT)
        emit_load(e, base, &SLOTS->borrowed);
}

void builder_copy_rewritten(struct builder *b, const struct instruction *rewritten,
                            const struct instruction *original)
{
    if (rewritten->rip_relative) {
        copy_relocated(b, rewritten, original);
    } else {
        builder_site(b, original->address, REG_COUNT);
        emit_bytes(&b->out, rewritten->bytes, rewritten->length);
    }
}

static bool is_plain_lea(const struct instruction *instruction)
{
    return instruction->opcode_at == 1 && (instruction->bytes[0] & 0xf8) == (REX | REX_W) &&
           instruction->bytes[1] == 0x8d;
}

static void copy_unchanged(struct builder *b, const struct instruction *instruction)
{
    if (b->copies_end != b->out.at)
        add_site(b, instruction->address, REG_COUNT, true);
    if (LIKELY(instruction->padded)) /* a fixed size is one move, with no branch to mispredict */
        memcpy(b->out.at, instruction->bytes, LONGEST_INSTRUCTION + 1);
    else
        memcpy(b->out.at, instruction->bytes, instruction->length);
    b->copies_end = b->out.at += instruction->length;
}

/*           mov    rax, rcx
 *           mov    rcx, [stops_for_clock]
 *           jrcxz  inline
 *           mov    rcx, rax                    or for rdtscp, [core]
 *           jmp    exit
 *   inline: mov    rcx, rax                    likewise
 *           mov    rdx, [ticks_less_count]
 *           lea    rdx, [rdx + r11 + lag]
 *           mov    eax, edx
 *           mov    [last_reading], rdx         a shift would change the flags
 *           mov    edx, [last_reading + 4]
 */
void builder_read_clock(struct builder *b, const struct instruction *instruction)
{
    struct emitter *e = &b->out;
    bool gives_core = instruction->bytes[instruction->opcode_at] != 0x31;

    builder_join(b);
    b->lag++;
    if (gives_core)
        emit_load(e, RAX, &SLOTS->core);
    else
        emit_move(e, RAX, RCX);
    emit_load(e, RCX, &SLOTS->stops_for_clock);
    EMIT(e, 0xe3, MOVE_BYTES + JUMP_BYTES);
    emit_move(e, RCX, RAX);
    emit_jump(e, builder_exit(b, EXIT_CLOCK, instruction_end(instruction))->code);
    emit_move(e, RCX, RAX);
    emit_load(e, RDX, &SLOTS->ticks_less_count);
    EMIT(e, REX | REX_W | REX_X, 0x8d, modrm(2, RDX, RSP), modrm(0, R11, RDX));
    emit_32(e, b->lag);
    EMIT(e, 0x89, modrm(3, RDX, RAX));
    emit_store(e, &SLOTS->last_reading, RDX);
    EMIT(e, 0x8b, modrm(0, RDX, RBP));
    emit_slot_distance(e, (uint8_t *)&SLOTS->last_reading + 4);
}

static void read_core_number(struct builder *b, const struct instruction *instruction)
{
    builder_load_stolen(b, 0, instruction->writes);
    emit_load(&b->out,
              (instruction->bytes[instruction->opcode_at + 1] & 7) +
                  (instruction->rex & REX_B ? R8 : 0),
              &SLOTS->core);
    store_stolen(b, instruction->writes);
}

ALWAYS_INLINE void copy_plain(struct builder *b, const struct instruction *instruction)
{
    if (UNLIKELY(instruction->rewrite))
        rewrite_emit(b, instruction);
    else if (!instruction->rip_relative)
        copy_unchanged(b, instruction);
    else if (is_plain_lea(instruction))
        emit_guest_address(&b->out,
                           (instruction->bytes[2] >> 3 & 7) + (instruction->rex & REX_R ? R8 : 0),
                           instruction->target);
    else
        copy_relocated(b, instruction, instruction);
}

static void copy_with_stolen(struct builder *b, const struct instruction *instruction)
{
    uint8_t bytes[LONGEST_INSTRUCTION + 2] = {0};

    if (can_rename(b, instruction)) {
        struct instruction renamed = rename_r11(b, instruction, bytes);

        copy_plain(b, &renamed);
        if (instruction->writes)
            emit_store(&b->out, &SLOTS->guest_r11, R10);
        return;
    }
    builder_load_stolen(b, instruction->reads, instruction->writes);
    copy_plain(b, instruction);
    store_stolen(b, instruction->writes);
}

void builder_copy(struct builder *b, const struct instruction *instruction)
{
    if (instruction->kind != KIND_PLAIN) {
        if (instruction->kind == KIND_CORE_NUMBER)
            read_core_number(b, instruction);
        b->copies_end = NULL;
        b->lag++;
        return;
    }
    if (instruction->reads | instruction->writes)
        copy_with_stolen(b, instruction);
    else
        copy_plain(b, instruction);
    if (instruction->x87) {
        guest_addr pointer = instruction->x87 == X87_SETS_POINTER ? instruction->address : 0;

        emit_store_32(&b->out, &SLOTS->x87_rip, pointer);
        if (pointer)
            emit_note_guest(&b->out, pointer);
        emit_store_32(&b->out, (uint8_t *)&SLOTS->x87_rip + 4, pointer >> 32);
    }
    b->lag++;
}

/* Rewrites `jmp X` or `call X` as `mov r10, X`. */
void builder_load_target(struct builder *b, const struct instruction *instruction)
{
    uint8_t bytes[2 * LONGEST_INSTRUCTION], renamed[LONGEST_INSTRUCTION + 2] = {0}, segment = 0;
    struct emitter rewritten = {.at = bytes};
    bool renames = can_rename(b, instruction);
    struct instruction load = renames ? rename_r11(b, instruction, renamed) : *instruction;
    const uint8_t *operand = load.bytes + instruction->opcode_at + 1;

    for (const uint8_t *prefix = load.bytes; prefix < operand - 1; prefix++)
        if (*prefix == PREFIX_FS || *prefix == PREFIX_GS)
            segment = *prefix;
    if (segment)
        EMIT(&rewritten, segment);
    if (instruction->short_address)
        EMIT(&rewritten, PREFIX_SHORT_ADDRESS);
    load.opcode_at = rewritten.at - bytes + 1;
    EMIT(&rewritten, REX | REX_W | REX_R | instruction->rex, 0x8b,
         modrm(*operand >> 6, R10, *operand));
    emit_bytes(&rewritten, operand + 1, instruction->length - instruction->opcode_at - 2);
    load.bytes = bytes;
    load.length = rewritten.at - bytes;

    builder_load_stolen(b, renames ? 0 : instruction->reads, 0);
    builder_copy_rewritten(b, &load, instruction);
    builder_join(b);
}

/* `jrcxz` is the only branch that needs no flags. For each piece of the instruction:
 *
 *     mov    rcx, address
 *     mov    ecx, [rcx]           or movzx
 *     lea    ecx, [rcx - bytes]
 *     jrcxz  next
 *     jmp    changed
 */
void builder_check_bytes(struct builder *b, const struct instruction *instruction)
{
    struct emitter *e = &b->out;

    builder_unpark(b);
    emit_store(e, &SLOTS->borrowed, RCX);
    builder_site(b, instruction->address, RCX);

    const struct exit *changed = builder_exit(b, EXIT_CHANGED, instruction->address);
    size_t size = instruction->length >= 4 ? 4 : instruction->length >= 2 ? 2 : 1;
    for (size_t done = 0; done < instruction->length; done += size) {
        size_t at = MIN(done, instruction->length - size);
        uint32_t expected = 0;

        memcpy(&expected, instruction->bytes + at, size);
        emit_constant(e, RCX, instruction->address + at);
        if (size == 4)
            EMIT(e, 0x8b, modrm(0, RCX, RCX));
        else
            EMIT(e, 0x0f, size == 2 ? 0xb7 : 0xb6, modrm(0, RCX, RCX));
        EMIT(e, 0x8d);
        emit_based(e, RCX, RCX, (int32_t)-expected);
        EMIT(e, 0xe3, JUMP_BYTES);
        emit_jump(e, changed->code);
    }
    emit_load(e, RCX, &SLOTS->borrowed);
}

struct exit *builder_exit(struct builder *b, enum exit_kind kind, guest_addr target)
{
    struct exit *exit = (struct exit *)b->arena->cold;
    struct emitter code = {exit->code, b->arena};

    b->arena->cold += sizeof *exit;
    *exit = (struct exit){.kind = kind, .lag = b->lag, .target = target};
    EMIT(&code, rex_wide(R10, RAX), 0x8d, modrm(0, R10, RBP));
    emit_distance(&code, exit);
    emit_jump_through(&code, &SLOTS->to_exit);
    arena_note(b->arena, exit->code + offsetof(struct exit, target), REFERS_TO_GUEST);
    return exit;
}
