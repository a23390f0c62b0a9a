#include "compare/baseline.h"

#include "report.h"

static void check_written_form(struct baseline *baseline, const char *format)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    struct baseline again;

    baseline_write(baseline, stream);
    fclose(stream);

    char *problem = baseline_parse(&again, format, text, length);

    CHECK(!problem, "what was written cannot be read: %s", problem);
    CHECK(again.entries.count == baseline->entries.count, "entries were lost");
    baseline_free(&again);
    free(text);
}

static void compare_entries(struct baseline_entry *a, struct baseline_entry *b)
{
    struct comparison *comparison = xcalloc(1, sizeof *comparison);

    *comparison =
        (struct comparison){.name = xstrdup(b->name), .sides = {a->measurement, b->measurement}};
    a->measurement = b->measurement = (struct measurement){0};
    if (b->failure)
        comparison_free(comparison);
    else
        fuzz_report(comparison);
}

static void try_format(const char *format, const uint8_t *bytes, size_t length)
{
    struct baseline baseline;
    char *problem = baseline_parse(&baseline, format, (const char *)bytes, length);

    if (!problem)
        check_written_form(&baseline, format);
    if (baseline.entries.count > 1)
        compare_entries(&baseline.entries.items[0], &baseline.entries.items[1]);
    free(problem);
    baseline_free(&baseline);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    try_format(BASELINE_FORMAT, bytes, length);
    try_format(SHARD_FORMAT, bytes, length);
    return 0;
}
