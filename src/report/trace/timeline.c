#include "report/trace/timeline.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "result/json_text.h"

enum {
    CORES_PID = 1, /* which no process of a run has */
    FIRST_CORE_TID = 2,
    NS_PER_US = 1000,
};

static void put_text(FILE *stream, const char *text)
{
    json_t *string = json_text(text);

    json_dumpf(string, stream, JSON_ENCODE_ANY);
    json_decref(string);
}

static void put_name(FILE *stream, const char *kind, int pid, int tid, const char *name)
{
    fprintf(stream,
            "{\"ph\":\"M\",\"name\":\"%s_name\",\"pid\":%d,\"tid\":%d,\"args\":{\"name\":", kind,
            pid, tid);
    put_text(stream, name);
    fputs("}}", stream);
}

void timeline_begin(FILE *stream)
{
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n", stream);
    put_name(stream, "process", CORES_PID, CORES_PID, "virtual cores");
}

static void put_slice(FILE *stream, const struct activity_message *piece, const char *name, int pid,
                      int tid)
{
    int64_t duration_ns = piece->end_ns - piece->start_ns;

    fprintf(stream,
            ",\n{\"ph\":\"X\",\"cat\":\"%s\",\"pid\":%d,\"tid\":%d,\"ts\":%" PRId64
            ".%03d,\"dur\":%" PRId64 ".%03d,\"name\":",
            pid == CORES_PID ? "core" : "thread", pid, tid, piece->start_ns / NS_PER_US,
            (int)(piece->start_ns % NS_PER_US), duration_ns / NS_PER_US,
            (int)(duration_ns % NS_PER_US));
    put_text(stream, name);
    if (piece->activity <= ACTIVITY_SPINNING)
        fprintf(stream, ",\"args\":{\"core\":%u}", piece->core);
    fputc('}', stream);
}

void timeline_write(FILE *stream, const struct activity_message *piece)
{
    char name[sizeof piece->name + 16];

    put_slice(stream, piece, activity_label(piece->activity), piece->pid, piece->tid);
    snprintf(name, sizeof name, "%.*s %d", (int)sizeof piece->name, piece->name, piece->tid);
    if (piece->activity <= ACTIVITY_SPINNING)
        put_slice(stream, piece, name, CORES_PID, FIRST_CORE_TID + (int)piece->core);
}

static void add_name(FILE *stream, const char *kind, int pid, int tid, char *name)
{
    fputs(",\n", stream);
    put_name(stream, kind, pid, tid, name);
    free(name);
}

void timeline_end(FILE *stream, const struct engine_row *rows, size_t row_count, unsigned cores)
{
    for (unsigned core = 0; core < cores; core++)
        add_name(stream, "thread", CORES_PID, FIRST_CORE_TID + (int)core,
                 xasprintf("core %u", core));
    for (const struct engine_row *row = rows; row < rows + row_count; row++) {
        if (!row->selected)
            continue;
        if (row->pid == row->tid)
            add_name(stream, "process", row->pid, row->tid,
                     xasprintf("%.*s", (int)sizeof row->program, row->program));
        add_name(stream, "thread", row->pid, row->tid,
                 xasprintf("%.*s", (int)sizeof row->thread_name, row->thread_name));
    }
    fputs("\n]}\n", stream);
}
