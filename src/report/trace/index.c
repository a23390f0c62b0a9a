#include "report/trace/index.h"

#include <string.h>

#include "result/json_text.h"
#include "result/result_file.h"

/* Takes `contents`. */
static void write_index(FILE *stream, const char *format, const struct result *result,
                        json_t *contents)
{
    json_t *index = json_pack(
        "{ss si si so sI so so}", "format", format, "version", 1, "model", result->model, "command",
        json_text(result->command), "seed", (json_int_t)result->runs.items[0].seed, "settings",
        result_facts_to_json(&result->settings), "caveats", result_caveats_to_json(result));

    CHECK(json_object_update_new(index, contents) == 0, "the index has no form in JSON");
    json_dumpf(index, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    fputc('\n', stream);
    json_decref(index);
}

void index_write_windows(FILE *stream, const struct result *result,
                         const struct trace_writer *writer, const struct phases *phases,
                         const phase_list *picked)
{
    json_t *windows = json_array();

    for (size_t i = 0; i < picked->count; i++) {
        const struct trace_piece *piece = &writer->pieces.items[i];

        json_array_append_new(windows,
                              json_pack("{ss sI sI sf sI sI sI sI}", "file", basename(piece->path),
                                        "start", (json_int_t)piece->start, "count",
                                        (json_int_t)(piece->end - piece->start), "weight",
                                        picked->items[i].weight, "warmup",
                                        (json_int_t)(piece->start - piece->first), "warmup_records",
                                        (json_int_t)piece->warmup_records, "records",
                                        (json_int_t)(piece->records - piece->warmup_records),
                                        "data_misses", (json_int_t)picked->items[i].misses));
    }
    write_index(stream, "steady-windows", result,
                json_pack("{sI sI sI so}", "instructions", (json_int_t)phases->instructions,
                          "data_misses", (json_int_t)phases->misses, "interval",
                          (json_int_t)phases->length, "windows", windows));
}

/* A thread that ran several programs goes by its last. */
void index_write_threads(FILE *stream, const struct result *result,
                         const struct trace_writer *writer, const struct engine_row *rows,
                         size_t row_count)
{
    json_t *threads = json_array();

    for (size_t i = 0; i < writer->pieces.count; i++) {
        const struct trace_piece *piece = &writer->pieces.items[i];
        const struct engine_row *row = rows + row_count - 1;

        while (row > rows && !(row->tid == piece->thread.tid && row->selected))
            row--;
        json_array_append_new(
            threads,
            json_pack("{ss si sI so so sI sI sI}", "file", basename(piece->path), "pid",
                      piece->thread.pid, "tid", (json_int_t)piece->thread.tid, "program",
                      json_text(row->program), "name", json_text(row->thread_name), "start",
                      (json_int_t)piece->first, "count", (json_int_t)piece->instructions, "records",
                      (json_int_t)piece->records));
    }
    write_index(stream, "steady-threads", result, json_pack("{so}", "threads", threads));
}
