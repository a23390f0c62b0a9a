/* An instruction's accesses may come in a later message than the instruction, so its record or line
 * stays open until the next instruction. */
#include "report/trace/trace.h"

#include <Zydis/Zydis.h>
#include <inttypes.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/random.h"
#include "base/terminal.h"
#include "report/trace/champsim.h"
#include "report/trace/compressed.h"

enum {
    BUFFER_BYTES = 256 * KIB,
    MEMO_COUNT = 1 << 15,
};

/* What decoding an instruction gave. */
struct memo {
    uint64_t address;
    uint8_t bytes[MAX_INSTRUCTION_BYTES];
    union {
        struct champsim_record champsim;
        char text[96];
    };
};

struct trace_writer {
    enum trace_format format;
    struct compressed_file *file;
    FILE *stream; /* buffers for `file` */
    char buffer[BUFFER_BYTES];
    bool is_flushing;
    uint64_t first_index, instructions;
    bool is_open; /* an instruction's record or line */
    struct champsim_record champsim;
    struct memo memos[MEMO_COUNT];
};

static ssize_t write_buffer(void *context, const char *data, size_t bytes)
{
    struct trace_writer *writer = context;

    /* A failure exits, which flushes this stream again. */
    if (writer->is_flushing)
        return -1;
    writer->is_flushing = true;
    compressed_write(writer->file, data, bytes);
    writer->is_flushing = false;
    return (ssize_t)bytes;
}

struct trace_writer *trace_open(const char *path, enum trace_format format, uint64_t first_index)
{
    struct trace_writer *writer = xcalloc(1, sizeof *writer);

    writer->format = format;
    writer->first_index = first_index;
    writer->file = compressed_open(path);
    writer->stream = fopencookie(writer, "w", (cookie_io_functions_t){.write = write_buffer});
    if (!writer->stream || setvbuf(writer->stream, writer->buffer, _IOFBF, BUFFER_BYTES) != 0)
        die_errno("cannot write '%s'", path);
    return writer;
}

static void disassemble(char *text, size_t capacity, const struct instruction_record *instruction)
{
    ZydisDisassembledInstruction result;
    bool is_known =
        ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, instruction->address,
                                           instruction->bytes, instruction->length, &result));

    snprintf(text, capacity, "%s", is_known ? result.text : "(unknown)");
}

static const struct memo *decode(struct trace_writer *writer,
                                 const struct instruction_record *instruction)
{
    struct memo *memo = &writer->memos[random_mix(instruction->address) % MEMO_COUNT];

    if (memo->address == instruction->address &&
        memcmp(memo->bytes, instruction->bytes, instruction->length) == 0)
        return memo;
    memo->address = instruction->address;
    memcpy(memo->bytes, instruction->bytes, instruction->length);
    if (writer->format == TRACE_FORMAT_CHAMPSIM)
        champsim_describe(&memo->champsim, instruction);
    else
        disassemble(memo->text, sizeof memo->text, instruction);
    return memo;
}

static void close_instruction(struct trace_writer *writer)
{
    if (writer->is_open && writer->format == TRACE_FORMAT_CHAMPSIM)
        fwrite_unlocked(&writer->champsim, sizeof writer->champsim, 1, writer->stream);
    else if (writer->is_open && writer->format == TRACE_FORMAT_TEXT)
        fputc_unlocked('\n', writer->stream);
    writer->is_open = false;
}

static void write_dinero(const struct trace_writer *writer, enum record_kind kind, uint64_t address,
                         unsigned bytes)
{
    int label = kind == RECORD_LOAD ? 0 : kind == RECORD_STORE ? 1 : 2;

    if (writer->format == TRACE_FORMAT_DIN)
        fprintf(writer->stream, "%d %" PRIx64 "\n", label, address);
    else
        fprintf(writer->stream, "%c %" PRIx64 " %x\n", "rwi"[label], address, bytes);
}

static void write_text(struct trace_writer *writer, struct code_objects *code,
                       const struct instruction_record *instruction)
{
    uint32_t function =
        code_objects_function(code, (struct code_place){instruction->offset, instruction->object});

    fprintf(writer->stream, "%" PRIu64 "\t0x%" PRIx64 "\t",
            writer->first_index + writer->instructions, instruction->address);
    terminal_put_text(writer->stream, code->functions.items[function].name);
    fprintf(writer->stream, "\t%s%s", decode(writer, instruction)->text,
            instruction->branch == BRANCH_CONDITIONAL && instruction->taken ? "\ttaken" : "");
}

static void write_instruction(struct trace_writer *writer, struct code_objects *code,
                              const struct instruction_record *instruction)
{
    close_instruction(writer);
    if (writer->format == TRACE_FORMAT_CHAMPSIM) {
        writer->champsim = decode(writer, instruction)->champsim;
        writer->champsim.address = instruction->address;
        writer->champsim.taken = instruction->taken;
    } else if (writer->format == TRACE_FORMAT_TEXT) {
        write_text(writer, code, instruction);
    } else {
        write_dinero(writer, RECORD_INSTRUCTION, instruction->address, instruction->length);
    }
    writer->is_open = true;
    writer->instructions++;
}

static void write_access(struct trace_writer *writer, const struct access_record *access)
{
    if (writer->format == TRACE_FORMAT_CHAMPSIM)
        champsim_add_access(&writer->champsim, access);
    else if (writer->format == TRACE_FORMAT_TEXT)
        fprintf(writer->stream, "\t%s 0x%" PRIx64 " %u",
                access->kind == RECORD_LOAD ? "load" : "store", access->address, access->bytes);
    else
        write_dinero(writer, access->kind, access->address, access->bytes);
}

static void write_thread(struct trace_writer *writer, const struct thread_record *thread)
{
    close_instruction(writer);
    if (writer->format == TRACE_FORMAT_TEXT)
        fprintf(writer->stream, "# pid %d tid %" PRId64 "\n", thread->pid, thread->tid);
}

void trace_write_records(struct trace_writer *writer, struct code_objects *code,
                         const void *records, size_t bytes)
{
    for (const char *next = records; next < (const char *)records + bytes;) {
        const void *record = next;

        if (*next == RECORD_INSTRUCTION) {
            write_instruction(writer, code, record);
            next += sizeof(struct instruction_record);
        } else if (*next == RECORD_THREAD) {
            write_thread(writer, record);
            next += sizeof(struct thread_record);
        } else {
            write_access(writer, record);
            next += sizeof(struct access_record);
        }
    }
}

void trace_write_vector(struct trace_writer *writer, const struct block_count *blocks, size_t count)
{
    fputc('T', writer->stream);
    for (size_t i = 0; i < count; i++) {
        fprintf(writer->stream, ":%" PRIu64 ":%" PRIu64 " ", blocks[i].block,
                blocks[i].instructions);
        writer->instructions += blocks[i].instructions;
    }
    fputc('\n', writer->stream);
}

FILE *trace_stream(const struct trace_writer *writer)
{
    return writer->stream;
}

uint64_t trace_instructions(const struct trace_writer *writer)
{
    return writer->instructions;
}

void trace_commit(struct trace_writer *writer)
{
    close_instruction(writer);
    fclose(writer->stream);
    compressed_commit(writer->file);
    free(writer);
}

void trace_discard(struct trace_writer *writer)
{
    __fpurge(writer->stream);
    fclose(writer->stream);
    compressed_discard(writer->file);
    free(writer);
}
