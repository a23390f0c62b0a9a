/* A comparison as Markdown, for a pull request. */
#include <stdlib.h>
#include <string.h>

#include "report/compare/compare.h"
#include "report/compare/outline.h"
#include "report/page/markup.h"
#include "result/json_text.h"

enum {
    /* A comment on GitHub holds 65,536 characters, and a job's summary 1 MiB. */
    MOST_BYTES = 65000,
    ROWS_PER_DETAIL = 8,
};

static void put_text(FILE *stream, const char *bytes)
{
    char *valid = text_as_utf8(bytes);

    for (const char *text = valid; *text; text++) {
        if (strchr("\\`*_[]<>|&~$#!", *text))
            fputc('\\', stream);
        fputc((unsigned char)*text < ' ' ? ' ' : *text, stream);
    }
    free(valid);
}

static void write_verdict(FILE *stream, enum tone tone, const char *text)
{
    (void)tone;
    fputs("**", stream);
    put_text(stream, text);
    fputs("**\n", stream);
}

static void write_heading(FILE *stream, const char *code)
{
    fputs("\n#### ", stream);
    markup_put_code(stream, '`', code);
    fputc('\n', stream);
}

static void write_verbatim(FILE *stream, const char *bytes)
{
    char *valid = text_as_utf8(bytes);

    fputs("\n    ", stream);
    for (const char *text = valid; *text; text++)
        if (*text == '\n' || *text == '\r')
            fputs("\n    ", stream);
        else
            fputc(*text, stream);
    fputc('\n', stream);
    free(valid);
}

static void write_line(FILE *stream, enum tone tone, const char *text, const char *code)
{
    /* Outside a table, the backslash that `markup_put_code` puts before a bar would show. */
    bool fits = code && !strpbrk(code, "|\n");

    fputs(tone == TONE_WARNING ? "\n> " : "\n", stream);
    put_text(stream, text);
    if (fits)
        markup_put_code(stream, '`', code);
    fputc('\n', stream);
    if (code && !fits)
        write_verbatim(stream, code);
}

static void write_table(FILE *stream, const struct table *table)
{
    fputc('\n', stream);
    for (size_t i = 0; i < table->cells.count; i++) {
        const struct cell *cell = &table->cells.items[i];
        size_t column = i % table->columns;
        const char *stress = cell->tone == TONE_BAD ? "**" : "";

        fprintf(stream, "| %s", stress);
        if (strchr("cs", table->kinds[column]) && i >= table->columns && *cell->text)
            markup_put_code(stream, '`', cell->text);
        else
            put_text(stream, cell->text);
        fprintf(stream, "%s %s", stress, column == table->columns - 1 ? "|\n" : "");
        if (i != table->columns - 1)
            continue;
        for (const char *kind = table->kinds; *kind; kind++)
            fputs(*kind == 'n' ? "|---:" : "|:---", stream);
        fputs("|\n", stream);
    }
}

/* Shows fewer details, and then fewer rows, until it fits. */
void compare_write_markdown(FILE *stream, const struct comparison_report *report)
{
    struct medium medium = {
        .verdict_comes_first = true,
        .verdict = write_verdict,
        .heading = write_heading,
        .line = write_line,
        .verbatim = write_verbatim,
        .table = write_table,
        .most_rows = report->comparisons.count,
        .most_details = report->comparisons.count,
    };
    char *text = NULL;
    size_t length = 0;

    for (;;) {
        FILE *draft = open_memstream(&text, &length);

        compare_outline(draft, report, &medium);
        fclose(draft);
        if (length <= MOST_BYTES || medium.most_rows <= 1)
            break;
        free(text);
        if (medium.most_details > medium.most_rows / ROWS_PER_DETAIL + 1)
            medium.most_details = medium.most_details * 3 / 4;
        else
            medium.most_rows = medium.most_rows * 3 / 4;
    }
    /* One benchmark with very long names may still be too much. */
    if (length > MOST_BYTES)
        *((char *)memrchr(text, '\n', MOST_BYTES) ?: text) = '\0';
    fputs(text, stream);
    free(text);
}
