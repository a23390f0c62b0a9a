#include "result/digest.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/nameless_file.h"
#include "base/parse.h"
#include "result/json_read.h"
#include "result/result_file.h"

#define FORMAT_NAME "steady-digest"
#define LAST_LINE "end\n"

struct digest digest_create(void)
{
    FILE *records = fdopen(nameless_file_open("the digest"), "w+");

    if (!records)
        die_errno("cannot make a temporary file for the digest");
    return (struct digest){.records = records};
}

void digest_free(struct digest *digest)
{
    result_free(&digest->result);
    fclose(digest->records);
}

static bool is_change(const char *line)
{
    return strncmp(line, DIGEST_CHANGED, strlen(DIGEST_CHANGED)) == 0;
}

static bool parse_kind(const char *text, enum digest_kind *kind)
{
    static const char *const names[] = {DIGEST_KIND_NAMES};

    for (*kind = 0; *kind < DIGEST_KIND_COUNT; ++*kind)
        if (strcmp(text, names[*kind]) == 0)
            return true;
    return false;
}

bool digest_parse_record(struct digest_record *record)
{
    const char *instructions = NULL, *result = NULL, *kind = NULL;
    const char **fields[] = {
        &instructions, &record->pid,  &record->tid, &record->call,        &result,
        &record->seen, &record->sent, &kind,        &record->thread_name, &record->name};
    char *rest = record->line, *end = NULL;

    for (size_t i = 0; i < COUNT_OF(fields); i++)
        *fields[i] = strsep(&rest, "\t\n");
    if (!rest)
        return false;
    record->result = strtol(result, &end, 10);
    return !*end && parse_count(instructions, &record->instructions) &&
           parse_kind(kind, &record->kind);
}

bool digest_next_record(const struct digest *digest, struct digest_record *record)
{
    while (fgets(record->line, sizeof record->line, digest->records)) {
        if (is_change(record->line))
            continue;
        CHECK(digest_parse_record(record), "a digest has a bad record");
        return true;
    }
    if (ferror(digest->records))
        die_errno("cannot read the digest back");
    return false;
}

bool digest_run_changed(const struct digest *digest, const char *path)
{
    char line[DIGEST_LINE_BYTES];
    size_t length = strlen(path);

    rewind(digest->records);
    while (length > 0 && fgets(line, sizeof line, digest->records)) {
        const char *changed = line + strlen(DIGEST_CHANGED);

        if (!is_change(line) || strncmp(changed, path, length) != 0)
            continue;
        if (changed[length] == '\n' || strrchr(changed, '/') == changed + length)
            return true;
    }
    return false;
}

void digest_write(const struct digest *digest, FILE *stream)
{
    json_t *heading = json_pack("{ss si so}", "format", FORMAT_NAME, "version",
                                DIGEST_FORMAT_VERSION, "result", result_to_json(&digest->result));
    char line[DIGEST_LINE_BYTES];

    json_dumpf(heading, stream, 0);
    json_decref(heading);
    fputc('\n', stream);
    rewind(digest->records);
    while (fgets(line, sizeof line, digest->records))
        fputs(line, stream);
    if (ferror(digest->records))
        die_errno("cannot read the digest back");
    fputs(LAST_LINE, stream);
}

static void load_heading(struct result *result, FILE *file, const char *path)
{
    char *problem = NULL;
    json_t *heading = json_read(file, JSON_DISABLE_EOF_CHECK, &problem), *inner = NULL;
    const char *format = NULL;
    json_int_t version = 0;

    if (ferror(file))
        die_errno("cannot read '%s'", path);
    if (json_unpack(heading, "{ss sI s?o}", "format", &format, "version", &version, "result",
                    &inner) ||
        strcmp(format, FORMAT_NAME) != 0 || version < 1)
        die("cannot read '%s': it is not a digest from 'steady verify --save'%s%s", path,
            problem ? "; " : "", problem ?: "");
    if (version > DIGEST_FORMAT_VERSION)
        die("cannot read '%s': its format is version %lld, which needs a newer steady", path,
            version);
    problem = result_from_json(result, inner);
    if (problem)
        die("cannot read '%s': line 1: %s", path, problem);
    json_decref(heading);
}

/* Takes Windows line endings too, which a checkout may have given it. */
static bool read_whole_line(FILE *file, char *line)
{
    char *end = fgets(line, DIGEST_LINE_BYTES, file) ? strpbrk(line, "\r\n") : NULL;

    if (end)
        memcpy(end, "\n", sizeof "\n");
    return end != NULL;
}

struct digest digest_load(const char *path)
{
    struct digest digest = digest_create();
    FILE *file = fopen(path, "re");
    struct digest_record record;

    if (!file)
        die_errno("cannot read '%s'", path);
    load_heading(&digest.result, file, path);
    for (size_t number = 1;; number++) {
        if (!read_whole_line(file, record.line))
            die("cannot read '%s': it is cut short or damaged at line %zu", path, number);
        if (strcmp(record.line, LAST_LINE) == 0)
            break;
        if (number == 1)
            continue; /* what follows the heading */
        fputs(record.line, digest.records);
        if (!is_change(record.line) && !digest_parse_record(&record))
            die("cannot read '%s': line %zu is not a record", path, number);
    }
    if (fflush(digest.records) != 0 || ferror(digest.records))
        die_errno("cannot keep a copy of '%s' (TMPDIR chooses its place)", path);
    fclose(file);
    return digest;
}
