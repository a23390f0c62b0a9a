/* Callgrind's format, for callgrind_annotate and KCachegrind. */
#include "report/profile/profile.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/fingerprint.h"
#include "base/index_map.h"
#include "base/macros.h"
#include "base/terminal.h"

#define UNKNOWN "???"

/* A name is spelled out once, and goes by its number from then on. */
struct writer {
    FILE *stream;
    const struct profile *profile;
    struct index_map objects, files, functions;
    const char *file; /* of the lines being written */
};

static const struct {
    const char *perf, *callgrind;
} event_names[] = {
    {"instructions", "Ir"},
    {"L1-dcache-loads", "Dr"},
    {"L1-dcache-stores", "Dw"},
    {"L1-icache-load-misses", "I1mr"},
    {"L1-dcache-load-misses", "D1mr"},
    {"L1-dcache-store-misses", "D1mw"},
    {"LLC-fetch-misses", "ILmr"},
    {"LLC-load-misses", "DLmr"},
    {"LLC-store-misses", "DLmw"},
};

static void write_event_name(FILE *stream, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(event_names); i++)
        if (strcmp(name, event_names[i].perf) == 0)
            name = event_names[i].callgrind;
    for (bool starts_word = true; *name; starts_word = !isalnum(*name++))
        if (isalnum(*name))
            fputc(starts_word ? toupper(*name) : *name, stream);
}

static void write_totals(const struct writer *writer, const char *label)
{
    fputs(label, writer->stream);
    for (size_t event = 0; event < writer->profile->result.events.count; event++)
        fprintf(writer->stream, " %" PRIu64, profile_total(writer->profile, event));
    fputc('\n', writer->stream);
}

static void write_header(const struct writer *writer)
{
    const struct result *result = &writer->profile->result;
    FILE *stream = writer->stream;

    fputs("# callgrind format\nversion: 1\ncreator: steady " STEADY_VERSION "\ncmd: ", stream);
    terminal_put_text(stream, result->command);
    for (size_t i = 0; i < result->caveats.count; i++) {
        fprintf(stream, "\ndesc: %s: ", result_caveat_label(&result->caveats.items[i]));
        terminal_put_text(stream, result->caveats.items[i].text);
    }
    fputs("\npositions: line\n", stream);
    for (size_t event = 0; event < result->events.count; event++) {
        fputs("event: ", stream);
        write_event_name(stream, result->events.items[event].name);
        fprintf(stream, " : %s\n", result->events.items[event].name);
    }
    fputs("events:", stream);
    for (size_t event = 0; event < result->events.count; event++) {
        fputc(' ', stream);
        write_event_name(stream, result->events.items[event].name);
    }
    write_totals(writer, "\nsummary:");
}

static void write_name(const struct writer *writer, const char *key, struct index_map *known,
                       const char *name)
{
    size_t known_count = known->count;
    uint32_t index = index_map_intern(known, fingerprint_add_text(0, name), 0);

    fprintf(writer->stream, "%s=(%u)", key, index + 1);
    if (index == known_count) {
        fputc(' ', writer->stream);
        terminal_put_text(writer->stream, name);
    }
    fputc('\n', writer->stream);
}

static void write_cost(const struct writer *writer, unsigned line, const uint64_t *cost)
{
    fprintf(writer->stream, "%u", line);
    for (size_t event = 0; event < writer->profile->result.events.count; event++)
        fprintf(writer->stream, " %" PRIu64, cost[event]);
    fputc('\n', writer->stream);
}

static void enter_file(struct writer *writer, const struct profile_function *function,
                       const char *file)
{
    file = file ?: function->file ?: UNKNOWN;
    if (strcmp(file, writer->file) != 0)
        write_name(writer, "fi", &writer->files, file);
    writer->file = file;
}

static void write_call(struct writer *writer, const struct profile_call *call)
{
    const struct profile_function *callee = &writer->profile->functions.items[call->callee];

    write_name(writer, "cob", &writer->objects, callee->object);
    /* Only if needed, since callgrind_annotate shortens other file names but not these. */
    if (strcmp(callee->file ?: UNKNOWN, writer->file) != 0)
        write_name(writer, "cfi", &writer->files, callee->file ?: UNKNOWN);
    write_name(writer, "cfn", &writer->functions, callee->name);
    /* A call made before counting began has a cost but no count, and 0 would make it self cost. */
    fprintf(writer->stream, "calls=%" PRIu64 " %u\n", MAX(call->count, 1), callee->line);
    write_cost(writer, call->line, call->inclusive);
}

void profile_write_callgrind(FILE *stream, const struct profile *profile)
{
    struct writer writer = {.stream = stream, .profile = profile};
    const struct profile_line *lines = profile->lines.items;
    const struct profile_call *calls = profile->calls.items;
    size_t line = 0, call = 0;

    write_header(&writer);
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *function = &profile->functions.items[i];

        writer.file = function->file ?: UNKNOWN;
        fputc('\n', stream);
        write_name(&writer, "ob", &writer.objects, function->object);
        write_name(&writer, "fl", &writer.files, writer.file);
        write_name(&writer, "fn", &writer.functions, function->name);
        for (; line < profile->lines.count && lines[line].function == i; line++) {
            enter_file(&writer, function, lines[line].file);
            write_cost(&writer, lines[line].line, lines[line].self);
        }
        for (; call < profile->calls.count && calls[call].caller == i; call++) {
            enter_file(&writer, function, calls[call].file);
            write_call(&writer, &calls[call]);
        }
    }
    write_totals(&writer, "\ntotals:");
    index_map_free(&writer.objects);
    index_map_free(&writer.files);
    index_map_free(&writer.functions);
}
