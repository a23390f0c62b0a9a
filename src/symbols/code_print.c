#include "symbols/code_print.h"

#include <Zydis/Zydis.h>
#include <stdlib.h>
#include <string.h>

#include "base/fingerprint.h"
#include "base/macros.h"
#include "base/search.h"
#include "symbols/image.h"

enum {
    STUB_BYTES = 16,
    REMEMBERED_FILES = 8,
};

typedef VECTOR(uint64_t) address_list;

/* Data is cut wherever a variable starts or ends, and outside variables wherever something points.
 */
struct piece {
    uint64_t start, end;
    const struct image_section *section;
    bool is_used, has_outline;
    uint64_t outline;
};

struct printer {
    const struct symbol_file *symbols;
    struct image image;
    ZydisDecoder decoder;
    address_list cuts;
    VECTOR(struct piece) pieces;
    struct index_map outlined; /* functions, by address */
    address_list outlines;
    uint64_t places;
};

/* What stands for an address in a hash. `is_called` if only control goes there. */
typedef uint64_t address_namer(struct printer *printer, uint64_t address, bool is_called);

static uint64_t mix(uint64_t hash, uint64_t word)
{
    return fingerprint_add(hash, &word, sizeof word);
}

static uint64_t name_with_offset(const char *name, uint64_t offset)
{
    return mix(fingerprint_add_text(0, name), offset);
}

static uint64_t name_nothing(struct printer *printer, uint64_t address, bool is_called)
{
    (void)printer, (void)address, (void)is_called;
    return 0;
}

static uint64_t note_cut(struct printer *printer, uint64_t address, bool is_called)
{
    const struct image_section *section =
        is_called ? NULL : image_section_at(&printer->image, address);

    if (section && section->kind == SECTION_DATA && !image_variable_at(&printer->image, address))
        VECTOR_PUSH(&printer->cuts, address);
    return 0;
}

static bool may_be_address(const struct printer *printer, uint64_t number)
{
    return printer->image.is_fixed && image_section_at(&printer->image, number);
}

struct code_span {
    uint64_t start, end;
    const struct image_section *section;
};

/* A field of an instruction that may hold an address. */
struct operand_field {
    uint8_t offset, bits;
    uint64_t value;
    bool is_relative, is_called;
};

static uint64_t hash_instruction(struct printer *printer, struct code_span span, uint64_t address,
                                 const ZydisDecodedInstruction *instruction, address_namer *name)
{
    const ZydisDecodedInstructionRaw *raw = &instruction->raw;
    const struct operand_field fields[] = {
        {raw->disp.offset, raw->disp.size, raw->disp.value,
         instruction->attributes & ZYDIS_ATTRIB_HAS_MODRM && raw->modrm.mod == 0 &&
             raw->modrm.rm == 5,
         false},
        {raw->imm[0].offset, raw->imm[0].size, raw->imm[0].value.u, raw->imm[0].is_relative,
         raw->imm[0].is_relative},
    };
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    uint64_t hash = 0;

    memcpy(bytes, span.section->bytes + (address - span.section->start), instruction->length);
    for (const struct operand_field *field = fields; field < fields + COUNT_OF(fields); field++) {
        uint64_t target = field->value + (field->is_relative ? address + instruction->length : 0);

        if (!field->bits || (!field->is_relative && !may_be_address(printer, target)))
            continue;
        memset(bytes + field->offset, 0, field->bits / 8);
        hash = mix(hash, span.start <= target && target < span.end
                             ? target - span.start
                             : name(printer, target, field->is_called));
    }
    return fingerprint_add(hash, bytes, instruction->length);
}

static bool decode(const struct printer *printer, struct code_span span, uint64_t address,
                   ZydisDecodedInstruction *instruction)
{
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
        &printer->decoder, NULL, span.section->bytes + (address - span.section->start),
        span.end - address, instruction));
}

/* Padding at the end is left out, since without symbols a function lasts until the next. */
static uint64_t hash_code(struct printer *printer, struct code_span span, address_namer *name)
{
    uint64_t hash = 0, unpadded = 0;
    ZydisDecodedInstruction instruction;

    for (uint64_t address = span.start; address < span.end;) {
        if (!decode(printer, span, address, &instruction)) {
            unpadded = hash = mix(hash, span.section->bytes[address++ - span.section->start]);
            continue;
        }
        hash = mix(hash, hash_instruction(printer, span, address, &instruction, name));
        if (instruction.mnemonic != ZYDIS_MNEMONIC_NOP &&
            instruction.mnemonic != ZYDIS_MNEMONIC_INT3)
            unpadded = hash;
        address += instruction.length;
    }
    return unpadded;
}

/* Empty if the range is not in a section of code. */
static struct code_span span_of(const struct printer *printer, const struct function_range *range)
{
    size_t count = 0;
    const struct function_range *ranges = symbol_file_ranges(printer->symbols, &count);
    uint64_t start = symbol_file_address(printer->symbols, range->offset);
    const struct image_section *section = image_section_at(&printer->image, start);

    if (!section || section->kind != SECTION_CODE)
        return (struct code_span){0};

    uint64_t bytes = range + 1 < ranges + count ? range[1].offset - range->offset : UINT64_MAX;

    return (struct code_span){start, start + MIN(bytes, section->end - start), section};
}

static uint64_t outline_of_function(struct printer *printer, struct code_span span)
{
    uint32_t index = index_map_intern(&printer->outlined, span.start, 0);

    if (index == printer->outlines.count)
        VECTOR_PUSH(&printer->outlines, hash_code(printer, span, name_nothing));
    return printer->outlines.items[index];
}

static uint64_t name_address(struct printer *printer, uint64_t address, bool is_called);

static uint64_t word_at(const struct image_section *section, uint64_t address)
{
    uint64_t word = 0;

    memcpy(&word, section->bytes + (address - section->start),
           MIN(sizeof word, section->end - address));
    return word;
}

/* Gives whether the word there is a pointer, and then sets `token`. */
static bool name_pointer(struct printer *printer, const struct image_section *section,
                         uint64_t address, address_namer *name, uint64_t *token)
{
    const struct image_relocation *relocation = image_relocation_at(&printer->image, address);
    uint64_t target = relocation ? relocation->addend : word_at(section, address);
    const struct image_section *pointed = image_section_at(&printer->image, target);

    if (relocation && relocation->symbol)
        *token = name_with_offset(relocation->symbol, relocation->addend);
    else if (!relocation && !may_be_address(printer, target))
        return false;
    else if (pointed && pointed->kind == SECTION_SLOTS && section->kind == SECTION_SLOTS)
        *token = target;
    else
        *token = name(printer, target, pointed && pointed->kind == SECTION_CODE);
    return true;
}

/* A stub of the linkage table stands for the import that it jumps to. */
static uint64_t name_stub(struct printer *printer, struct code_span span, uint64_t address)
{
    ZydisDecodedInstruction instruction;

    for (uint64_t at = address;
         at < MIN(address + STUB_BYTES, span.end) && decode(printer, span, at, &instruction);) {
        at += instruction.length;
        if (instruction.mnemonic != ZYDIS_MNEMONIC_JMP || !instruction.raw.disp.size)
            continue;

        const struct image_relocation *slot =
            image_relocation_at(&printer->image, at + instruction.raw.disp.value);
        const struct image_section *resolver =
            slot ? image_section_at(&printer->image, slot->addend) : NULL;

        if (slot && slot->symbol)
            return name_with_offset(slot->symbol, UINT64_MAX);
        if (resolver && resolver->kind == SECTION_CODE && resolver != span.section)
            return ~name_address(printer, slot->addend, true);
    }
    return address;
}

/* What is not merely called may be a table among the code, so its contents count. */
static uint64_t name_code(struct printer *printer, const struct image_section *section,
                          uint64_t address, bool is_called)
{
    const struct function_range *range =
        symbol_file_find(printer->symbols, address - section->start + section->file_offset);
    struct code_span span = range ? span_of(printer, range) : (struct code_span){0};

    if (span.section != section)
        return address;
    if (range->traits.is_stub)
        return name_stub(printer, span, address);
    return mix(name_with_offset(range->symbol ?: "", address - span.start),
               range->symbol && is_called ? 0 : outline_of_function(printer, span));
}

static bool is_literal(const struct printer *printer, const struct piece *piece)
{
    return printer->image.has_symbols && !piece->section->is_writable &&
           !image_variable_at(&printer->image, piece->start);
}

/* An entry of a position-independent jump table is a distance from the table's start. */
static bool name_jump(struct printer *printer, const struct piece *piece, uint64_t address,
                      address_namer *name, uint64_t *token)
{
    uint64_t target = piece->start + (int32_t)word_at(piece->section, address);
    const struct image_section *section = image_section_at(&printer->image, target);

    if (!section || section->kind != SECTION_CODE || piece->section->is_writable ||
        image_variable_at(&printer->image, piece->start))
        return false;
    *token = name(printer, target, true);
    return true;
}

/* Zeroes at the end are left out, since they may be padding. */
static uint64_t hash_data(struct printer *printer, const struct piece *piece, address_namer *name)
{
    const struct image_section *section = piece->section;
    uint64_t hash = 0, token = 0;

    for (uint64_t at = piece->start, step; section->bytes && at < piece->end; at += step) {
        uint64_t left = piece->end - at;

        step = MIN(4 - at % 4, left);
        if (at % 8 == 0 && left >= 8 && name_pointer(printer, section, at, name, &token)) {
            step = 8;
        } else if (step < 4 || !name_jump(printer, piece, at, name, &token)) {
            /* Byte by byte, as a string has no alignment. */
            for (uint64_t byte = at; byte < at + step; byte++)
                if (section->bytes[byte - section->start])
                    hash = mix(hash,
                               (byte - piece->start) << 8 | section->bytes[byte - section->start]);
            continue;
        }
        hash = mix(mix(hash, at - piece->start), token);
    }
    return hash;
}

static struct piece *piece_at(const struct printer *printer, uint64_t address)
{
    struct piece *piece = LAST_AT_OR_BELOW(printer->pieces.items, printer->pieces.count, address);

    return piece && address < piece->end ? piece : NULL;
}

static uint64_t name_data(struct printer *printer, const struct image_section *section,
                          uint64_t address)
{
    const struct image_variable *variable = image_variable_at(&printer->image, address);
    struct piece *piece = piece_at(printer, address);

    if (variable)
        return mix(name_with_offset(variable->name, address - variable->start),
                   variable->end - variable->start);
    if (!piece || !is_literal(printer, piece))
        return name_with_offset(section->name, address - section->start);
    if (!piece->has_outline)
        piece->outline = hash_data(printer, piece, name_nothing);
    piece->is_used = piece->has_outline = true;
    return mix(piece->outline, address - piece->start);
}

static uint64_t name_address(struct printer *printer, uint64_t address, bool is_called)
{
    const struct image_section *section = image_section_at(&printer->image, address);
    uint64_t token = 0;

    printer->places += mix(0, address);
    if (!section)
        return address;
    if (section->kind == SECTION_CODE && address < section->end)
        return name_code(printer, section, address, is_called);
    if (section->kind == SECTION_DATA)
        return name_data(printer, section, address);
    if (section->kind == SECTION_SLOTS &&
        name_pointer(printer, section, address, name_address, &token))
        return ~token;
    return name_with_offset(section->name, address - section->start);
}

static void cut_data(struct printer *printer)
{
    const struct image *image = &printer->image;
    size_t count = 0;
    const struct function_range *ranges = symbol_file_ranges(printer->symbols, &count);

    for (size_t i = 0; i < count; i++)
        hash_code(printer, span_of(printer, &ranges[i]), note_cut);
    for (size_t i = 0; i < image->variables.count; i++) {
        VECTOR_PUSH(&printer->cuts, image->variables.items[i].start);
        VECTOR_PUSH(&printer->cuts, image->variables.items[i].end);
    }
    for (size_t i = 0; i < image->sections.count; i++) {
        const struct image_section *section = &image->sections.items[i];
        uint64_t token = 0;

        VECTOR_PUSH(&printer->cuts, section->start);
        VECTOR_PUSH(&printer->cuts, section->end);
        for (uint64_t at = ALIGN_UP(section->start, 8);
             section->kind == SECTION_DATA && section->bytes && at + 8 <= section->end; at += 8)
            name_pointer(printer, section, at, note_cut, &token);
    }
    if (printer->cuts.count)
        qsort(printer->cuts.items, printer->cuts.count, sizeof(uint64_t), order_by_first_word);
}

/* Cutting reads all of a file's code, and most benchmarks of a suite run the same few files. */
static const address_list *find_cuts(struct printer *printer)
{
    static struct {
        uint64_t version;
        address_list cuts;
    } remembered[REMEMBERED_FILES];
    static size_t next;
    uint64_t version = symbol_file_version(printer->symbols);

    for (size_t i = 0; i < REMEMBERED_FILES; i++)
        if (remembered[i].version == version)
            return &remembered[i].cuts;
    cut_data(printer);
    next = (next + 1) % REMEMBERED_FILES;
    free(remembered[next].cuts.items);
    remembered[next].version = version;
    remembered[next].cuts = printer->cuts;
    return &remembered[next].cuts;
}

static void make_pieces(struct printer *printer)
{
    const address_list *cuts = find_cuts(printer);

    for (size_t i = 0; i + 1 < cuts->count; i++) {
        uint64_t start = cuts->items[i], end = cuts->items[i + 1];
        const struct image_section *section = image_section_at(&printer->image, start);

        if (section && section->kind == SECTION_DATA && start < end && end <= section->end)
            VECTOR_PUSH(&printer->pieces, (struct piece){start, end, .section = section});
    }
}

static uint64_t print_functions(struct printer *printer, const struct code_objects *code,
                                uint32_t object)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < code->functions.count; i++) {
        struct code_place start = code->functions.items[i].start;

        if (start.object != object)
            continue;

        const struct function_range *range = symbol_file_find(printer->symbols, start.offset);
        struct code_span span = span_of(printer, range);

        printer->places += mix(1, span.start);
        if (!range->traits.is_stub)
            sum += name_with_offset(range->symbol ?: "", hash_code(printer, span, name_address));
    }
    return sum;
}

/* Gives 0 for padding. */
static uint64_t print_piece(struct printer *printer, const struct piece *piece)
{
    uint64_t contents = hash_data(printer, piece, name_address);

    return contents ? mix(contents, name_data(printer, piece->section, piece->start)) : 0;
}

/* A string that ends with another shares its bytes, so it goes on into the next piece. */
static bool continues_into_next(const struct piece *piece)
{
    return piece->section->bytes && piece->section->bytes[piece->end - 1 - piece->section->start];
}

/* Variables come first, as their pointers put literals in use. */
static uint64_t print_data(struct printer *printer)
{
    struct piece *pieces = printer->pieces.items;
    uint64_t sum = 0;
    bool goes_on = false;

    for (size_t i = 0; i < printer->pieces.count; i++)
        if (!is_literal(printer, &pieces[i]))
            sum += print_piece(printer, &pieces[i]);
    for (size_t i = 0; i < printer->pieces.count; i++) {
        bool is_kept = is_literal(printer, &pieces[i]) && (pieces[i].is_used || goes_on);

        goes_on = is_kept && continues_into_next(&pieces[i]);
        if (is_kept)
            sum += print_piece(printer, &pieces[i]);
    }
    return sum;
}

bool code_print_add(struct code_print *print, const struct code_objects *code, uint32_t object)
{
    const struct symbol_file *symbols = code->objects.items[object].symbols;
    struct printer printer = {.symbols = symbols, .image = image_read(symbol_file_elf(symbols))};
    bool has_sections = printer.image.sections.count;

    ZydisDecoderInit(&printer.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    make_pieces(&printer);

    uint64_t functions = print_functions(&printer, code, object);

    print->contents += mix(mix(functions, print_data(&printer)), printer.image.binds_now);
    print->places += printer.places;
    image_free(&printer.image);
    index_map_free(&printer.outlined);
    free(printer.outlines.items);
    free(printer.pieces.items);
    return has_sections;
}
