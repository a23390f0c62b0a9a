/* The code that writes the log. */
#include "engine/x86/instrument/instrument.h"

#include "base/error.h"
#include "engine/probes/heap/allocations.h"
#include "engine/x86/instrument/lines.h"
#include "engine/x86/instrument/log.h"
#include "engine/x86/instrument/operands.h"

static struct stretch_draft draft;
static struct description description;

/* What the stretch's basic blocks begin with, to be completed once they have indexes. */
static uint8_t *unfinished[STRETCH_MOST_CONDITIONALS + 1];
static unsigned block_count;

/* The registers that the stretch has logged, and still knows. The one after them is always 0. */
static uint32_t known_bases;
static struct {
    uint32_t in_log;
    uint64_t excess; /* of the register over the logged value */
} bases[REG_COUNT + 1];

bool instrument_is_chosen(guest_addr address)
{
    struct origin origin = origin_find(address);

    return origin_is_chosen(&origin);
}

bool instrument_answers_in_memory(guest_addr address)
{
    return allocator_answers_in_memory(origin_find(address).function->allocator);
}

/* ModRM, SIB and displacement for [r11 * scale + displacement]; REX.X is the caller's. */
static void emit_counter_operand(struct emitter *e, enum reg reg, unsigned scale,
                                 int32_t displacement)
{
    EMIT(e, modrm(0, reg, RSP), modrm(__builtin_ctz(scale), R11, RBP));
    emit_32(e, displacement);
}

/* mov dword [r11*4 + the stretch's first slot], word */
static void emit_word(struct builder *b)
{
    builder_unpark(b);
    EMIT(&b->out, REX | REX_X, 0xc7);
    emit_counter_operand(&b->out, RAX, sizeof(uint32_t),
                         (b->lag - (int32_t)draft.op_count) * (int32_t)sizeof(uint32_t));
    unfinished[block_count++] = b->out.at;
    emit_32(&b->out, 0);
}

/* mov r10, [executions] ; lea r10, [r10 + 1] ; mov [executions], r10 */
static void emit_increment(struct emitter *e, uint32_t index)
{
    emit_load(e, R10, &stretch_executions[index]);
    emit_add(e, R10, 1);
    emit_store(e, &stretch_executions[index], R10);
}

uint32_t instrument_counted_at(const struct site *site)
{
    enum {
        LOAD_BYTES = 7
    };
    const uint8_t *load_end = cache_pointer(site->translation) + LOAD_BYTES;
    int32_t distance;

    memcpy(&distance, load_end - sizeof distance, sizeof distance);
    return (const uint64_t *)(load_end + distance) - stretch_executions;
}

static void emit_execution(struct builder *b, guest_addr address)
{
    builder_join(b);
    builder_site(b, address, REG_COUNT);
    b->arena->sites[b->arena->site_count - 1].counts = true;
    unfinished[block_count++] = b->out.at;
    emit_increment(&b->out, 0);
}

static void end_stretch(void)
{
    uint32_t first_index = block_count ? stretch_finish(&draft) : 0;

    for (unsigned i = 0; i < block_count; i++)
        if (instrument_watch == WATCH_EXECUTIONS)
            emit_increment(&(struct emitter){.at = unfinished[i]}, first_index + i);
        else
            emit_32(&(struct emitter){.at = unfinished[i]}, stretch_word(first_index + i));
    block_count = known_bases = 0;
}

/* mov [r11*8 + the slot in the plane], reg */
static void emit_value(struct builder *b, enum plane plane, int32_t lag, enum reg reg)
{
    builder_unpark(b);
    EMIT(&b->out, rex_wide(reg, RAX) | REX_X, 0x89);
    emit_counter_operand(&b->out, reg, sizeof(uint64_t),
                         (int32_t)(plane * LOG_PLANE_BYTES) + lag * (int32_t)sizeof(uint64_t));
}

/* lea r10, [base + index * scale + displacement] */
static void emit_load_address(struct emitter *e, const struct address_form *form)
{
    bool has_base = form->base != REG_COUNT, has_index = form->index != REG_COUNT;
    bool is_small = has_base && fits_8_bits(form->displacement);

    if (!has_base && !has_index) {
        emit_constant(e, R10, instrument_evaluate(form, NULL));
        return;
    }
    EMIT(e,
         REX | REX_R | (form->is_short ? 0 : REX_W) | (has_index && form->index >= R8 ? REX_X : 0) |
             (has_base && form->base >= R8 ? REX_B : 0),
         0x8d,
         modrm(!has_base  ? 0
               : is_small ? 1
                          : 2,
               R10, RSP),
         modrm(__builtin_ctz(form->scale), has_index ? form->index : RSP,
               has_base ? form->base : RBP));
    if (is_small)
        EMIT(e, form->displacement);
    else
        emit_32(e, form->displacement);
}

static void emit_address(struct builder *b, enum plane plane, int32_t lag,
                         const struct address_form *form)
{
    uint8_t stolen = (1U << form->base | 1U << form->index) >> R10 & (STOLEN_R10 | STOLEN_R11);

    if (!stolen && form->base != REG_COUNT && form->index == REG_COUNT && !form->displacement &&
        !form->is_short) {
        emit_value(b, plane, lag, form->base);
        return;
    }
    builder_load_stolen(b, stolen, 0);
    emit_load_address(&b->out, form);
    builder_join(b);
    emit_value(b, plane, lag, R10);
}

static bool is_near(uint64_t displacement)
{
    return (int64_t)displacement == (int16_t)displacement;
}

/* Thread-local data is common enough to deserve a plain address, which probes run faster. */
static bool log_in_thread(struct builder *b, enum plane plane, struct address_form form)
{
    if (form.base == R10 || form.base == R11 || !fits_32_bits(form.displacement))
        return false;
    builder_join(b);
    emit_load(&b->out, R10, &SLOTS->fs_base);
    form.index = R10;
    form.scale = 1;
    emit_load_address(&b->out, &form);
    emit_value(b, plane, b->lag, R10);
    return true;
}

/* Most accesses are a short way from a register that one before them has logged, and need no code.
 */
static void log_access(struct builder *b, unsigned index)
{
    struct data_access *access = &description.accesses[index];
    struct address_form form = description.addresses[index];
    enum plane plane = PLANE_FIRST_ADDRESS + index;

    access->in_log = stretch_next_in_log(&draft, plane);
    if (description.op.form != FORM_PLAIN || form.index != REG_COUNT || form.is_short) {
        emit_address(b, plane, b->lag, &form);
        return;
    }
    if (access->segment == SEGMENT_FS && log_in_thread(b, plane, form)) {
        access->segment = SEGMENT_FLAT;
        return;
    }
    if (!(known_bases & 1U << form.base) || !is_near(bases[form.base].excess + form.displacement)) {
        struct address_form logged = form;

        if (form.base != REG_COUNT && is_near(form.displacement))
            logged.displacement = 0;
        emit_address(b, plane, b->lag, &logged);
        known_bases |= 1U << form.base;
        bases[form.base].in_log = access->in_log;
        bases[form.base].excess = -(uint64_t)logged.displacement;
    }
    access->in_log = bases[form.base].in_log;
    access->displacement = (int16_t)(bases[form.base].excess + form.displacement);
}

static void emit_lane_register(struct emitter *e, ZydisRegister source, size_t offset)
{
    ZydisRegisterClass class = ZydisRegisterGetClass(source);
    bool is_mask = class == ZYDIS_REGCLASS_MASK;
    bool needs_evex = !is_mask && description.op.lanes.has_bit_mask;
    ZydisEncoderRequest request = {
        .machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
        .mnemonic = is_mask      ? ZYDIS_MNEMONIC_KMOVW
                    : needs_evex ? ZYDIS_MNEMONIC_VMOVDQU64
                                 : ZYDIS_MNEMONIC_VMOVDQU,
        .operand_count = needs_evex ? 3 : 2,
        .operands = {{.type = ZYDIS_OPERAND_TYPE_MEMORY},
                     {.type = ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = ZYDIS_REGISTER_K0},
                     {.type = ZYDIS_OPERAND_TYPE_REGISTER}},
    };
    ZyanUSize length = LONGEST_INSTRUCTION;

    request.operands[0].mem.base = ZYDIS_REGISTER_R11;
    request.operands[0].mem.index = ZYDIS_REGISTER_R10;
    request.operands[0].mem.scale = 8;
    request.operands[0].mem.displacement = LOG_LANES_DISPLACEMENT + (int64_t)offset;
    request.operands[0].mem.size =
        is_mask ? 2 : ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, source) / 8;
    request.operands[request.operand_count - 1].reg.value = source;
    CHECK(ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&request, e->at, &length)),
          "cannot encode a store of %s", ZydisRegisterGetString(source));
    e->at += length;
}

/* With no second register to hold a base, r11 is one, which adds a byte to each slot's 128:
 *
 *     lea r10d, [r11*8 + lag * 8 - first * 8]
 *     lea r10d, [r10 + r10]
 *     vmovdqu [r11 + r10*8 + lanes + lag], register
 */
static void emit_lanes(struct builder *b)
{
    _Static_assert(sizeof(struct lane_registers) == 2 * 8 * 8 + 1, "as the code below scales");

    builder_join(b);
    emit_load_address(&b->out, &(struct address_form){REG_COUNT, R11, 8, true,
                                                      (int32_t)((b->lag - LOG_FIRST_COUNTER) * 8)});
    emit_load_address(&b->out, &(struct address_form){R10, R10, 1, true, 0});
    emit_lane_register(&b->out, description.lane_indexes,
                       b->lag + offsetof(struct lane_registers, indexes));
    emit_lane_register(&b->out, description.lane_mask,
                       b->lag + offsetof(struct lane_registers, mask));
}

static void log_registers(struct builder *b)
{
    const struct op *op = &description.op;
    bool follows_stack = instrument_watch & WATCH_STACK,
         follows_heap = instrument_watch & WATCH_HEAP;
    bool is_chosen = follows_stack && !draft.op_count && origin_is_chosen(&draft.origin);
    bool allocates = follows_heap && !draft.op_count && origin_is_entry(&draft.origin) &&
                     draft.origin.function->allocator;

    if (is_chosen || allocates || op->loads_stack ||
        op->branch >= (follows_stack ? BRANCH_CALL : BRANCH_INDIRECT_JUMP))
        emit_value(b, PLANE_STACK, b->lag, RSP);
    if (is_chosen || (op->loads_stack && draft.origin.function->resumes_goroutine))
        emit_value(b, PLANE_GOROUTINE, b->lag, R14);
    if (follows_heap && op->branch == BRANCH_RETURN)
        emit_value(b, PLANE_RESULT, b->lag, RAX);
    if (allocates) {
        emit_value(b, PLANE_FIRST_ARGUMENT, b->lag, RDI);
        emit_value(b, PLANE_SECOND_ARGUMENT, b->lag, RSI);
        emit_value(b, PLANE_THIRD_ARGUMENT, b->lag, RDX);
    }
}

static void add_to_stretch(struct builder *b, const struct instruction *instruction, bool is_joined)
{
    bool counts = instrument_watch == WATCH_EXECUTIONS;
    bool follows_branch = draft.op_count && draft.ops[draft.op_count - 1].branch;

    if (is_joined || (instrument_watch & WATCH_SINGLES) || (counts && follows_branch) ||
        !stretch_has_room(&draft, instruction->address, instruction->length)) {
        end_stretch();
        stretch_begin(&draft, instruction->address);
    }
    if (counts && !draft.op_count)
        emit_execution(b, instruction->address);
    else if (follows_branch || !draft.op_count)
        emit_word(b);
    instrument_describe(&description, instruction, instrument_watch);
    if (instrument_watch & (WATCH_STACK | WATCH_HEAP))
        log_registers(b);
    for (unsigned i = 0; i < description.op.access_count; i++)
        log_access(b, i);
    if (description.op.form == FORM_SCATTERED)
        emit_lanes(b);
    stretch_add(&draft, description.op, description.accesses, instruction->bytes,
                instruction->target);
    known_bases &= ~description.changed;
    bases[RSP].excess += description.stack_shift;
}

void instrument_before(struct builder *b, const struct instruction *instruction, bool is_joined)
{
    (instrument_watch == WATCH_LINES ? lines_emit : add_to_stretch)(b, instruction, is_joined);
}

void instrument_after(struct builder *b)
{
    if (description.op.form == FORM_REPEATED)
        emit_address(b, PLANE_END_ADDRESS, b->lag - 1, &description.addresses[0]);
    if (description.op.loads_stack)
        emit_value(b, PLANE_RESULT, b->lag - 1, RSP);
}

void instrument_end_superblock(void)
{
    end_stretch();
}
