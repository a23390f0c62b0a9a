/* An instruction's accesses may come in a later message than the instruction, so its record or line
 * stays open until the next instruction. */
#include "report/trace/trace_file.h"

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

struct trace_file {
    enum trace_format format;
    struct compressed_file *compressed;
    FILE *stream; /* buffers for that; null once it is finished */
    char buffer[BUFFER_BYTES];
    bool is_flushing;
    uint64_t records, most_records;
    bool is_open; /* an instruction's record or line */
    struct champsim_record champsim;
};

static struct memo memos[MEMO_COUNT];

static ssize_t write_buffer(void *context, const char *data, size_t bytes)
{
    struct trace_file *file = context;

    /* A failure exits, which flushes this stream again. */
    if (file->is_flushing)
        return -1;
    file->is_flushing = true;
    compressed_write(file->compressed, data, bytes);
    file->is_flushing = false;
    return (ssize_t)bytes;
}

struct trace_file *trace_file_open(const char *path, enum trace_format format, bool is_among_many)
{
    struct trace_file *file = xcalloc(1, sizeof *file);

    file->format = format;
    file->most_records = UINT64_MAX;
    file->compressed = compressed_open(path, is_among_many);
    file->stream = fopencookie(file, "w", (cookie_io_functions_t){.write = write_buffer});
    if (!file->stream || setvbuf(file->stream, file->buffer, _IOFBF, BUFFER_BYTES) != 0)
        die_errno("cannot write '%s'", path);
    return file;
}

static void disassemble(char *text, size_t capacity, const struct instruction_record *instruction)
{
    ZydisDisassembledInstruction result;
    bool is_known =
        ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, instruction->address,
                                           instruction->bytes, instruction->length, &result));

    snprintf(text, capacity, "%s", is_known ? result.text : "(unknown)");
}

static const struct memo *decode(const struct trace_file *file,
                                 const struct instruction_record *instruction)
{
    struct memo *memo = &memos[random_mix(instruction->address) % MEMO_COUNT];

    if (memo->address == instruction->address &&
        memcmp(memo->bytes, instruction->bytes, instruction->length) == 0)
        return memo;
    memo->address = instruction->address;
    memcpy(memo->bytes, instruction->bytes, instruction->length);
    if (file->format == TRACE_FORMAT_CHAMPSIM)
        champsim_describe(&memo->champsim, instruction);
    else
        disassemble(memo->text, sizeof memo->text, instruction);
    return memo;
}

static void close_instruction(struct trace_file *file)
{
    if (file->is_open && file->format == TRACE_FORMAT_CHAMPSIM)
        fwrite_unlocked(&file->champsim, sizeof file->champsim, 1, file->stream);
    else if (file->is_open && file->format == TRACE_FORMAT_TEXT)
        fputc_unlocked('\n', file->stream);
    file->is_open = false;
}

static void write_dinero(const struct trace_file *file, enum record_kind kind, uint64_t address,
                         unsigned bytes)
{
    int label = kind == RECORD_LOAD ? 0 : kind == RECORD_STORE ? 1 : 2;

    if (file->format == TRACE_FORMAT_DIN)
        fprintf(file->stream, "%d %" PRIx64 "\n", label, address);
    else
        fprintf(file->stream, "%c %" PRIx64 " %x\n", "rwi"[label], address, bytes);
}

static void write_text(struct trace_file *file, struct code_objects *code,
                       const struct instruction_record *instruction, uint64_t position)
{
    uint32_t function =
        code_objects_function(code, (struct code_place){instruction->offset, instruction->object});

    fprintf(file->stream, "%" PRIu64 "\t0x%" PRIx64 "\t", position, instruction->address);
    terminal_put_text(file->stream, code->functions.items[function].name);
    fprintf(file->stream, "\t%s%s", decode(file, instruction)->text,
            instruction->branch == BRANCH_CONDITIONAL && instruction->taken ? "\ttaken" : "");
}

void trace_file_limit(struct trace_file *file, uint64_t most_records)
{
    file->most_records = most_records;
}

bool trace_file_add_instruction(struct trace_file *file, struct code_objects *code,
                                const struct instruction_record *instruction, uint64_t position)
{
    close_instruction(file);
    if (file->records == file->most_records)
        return false;
    if (file->format == TRACE_FORMAT_CHAMPSIM) {
        file->champsim = decode(file, instruction)->champsim;
        file->champsim.address = instruction->address;
        file->champsim.taken = instruction->taken;
    } else if (file->format == TRACE_FORMAT_TEXT) {
        write_text(file, code, instruction, position);
    } else {
        write_dinero(file, RECORD_INSTRUCTION, instruction->address, instruction->length);
    }
    file->is_open = true;
    file->records++;
    return true;
}

/* ChampSim has no sizes, so a wide access is one for each line. What finds no room in the record
 * goes in another of the same instruction, as the iterations of a `rep` do under Pin. */
static void add_to_champsim(struct trace_file *file, const struct access_record *access)
{
    for (uint32_t done = 0; done < access->bytes && file->is_open; done += TRACE_LINE_BYTES)
        while (!champsim_add_access(&file->champsim, access->kind == RECORD_LOAD,
                                    access->address + done)) {
            close_instruction(file);
            if (file->records == file->most_records)
                return;
            file->is_open = true;
            memset(file->champsim.loads, 0, sizeof file->champsim.loads);
            memset(file->champsim.stores, 0, sizeof file->champsim.stores);
            file->records++;
        }
}

void trace_file_add_access(struct trace_file *file, const struct access_record *access)
{
    if (file->format == TRACE_FORMAT_CHAMPSIM)
        add_to_champsim(file, access);
    else if (file->format == TRACE_FORMAT_TEXT)
        fprintf(file->stream, "\t%s 0x%" PRIx64 " %u",
                access->kind == RECORD_LOAD ? "load" : "store", access->address, access->bytes);
    else
        write_dinero(file, access->kind, access->address, access->bytes);
}

void trace_file_add_thread(struct trace_file *file, const struct thread_record *thread)
{
    close_instruction(file);
    if (file->format == TRACE_FORMAT_TEXT)
        fprintf(file->stream, "# pid %d tid %" PRId64 "\n", thread->pid, thread->tid);
}

FILE *trace_file_stream(const struct trace_file *file)
{
    return file->stream;
}

uint64_t trace_file_records(const struct trace_file *file)
{
    return file->records;
}

void trace_file_finish(struct trace_file *file)
{
    if (!file->stream)
        return;
    close_instruction(file);
    fclose(file->stream);
    file->stream = NULL;
    compressed_finish(file->compressed);
}

void trace_file_commit(struct trace_file *file)
{
    trace_file_finish(file);
    compressed_commit(file->compressed);
    free(file);
}

void trace_file_discard(struct trace_file *file)
{
    if (file->stream) {
        __fpurge(file->stream);
        fclose(file->stream);
    }
    compressed_discard(file->compressed);
    free(file);
}
