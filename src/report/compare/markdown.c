/* A comparison as Markdown, for a pull request. */
#include <string.h>

#include "report/compare/compare.h"
#include "report/compare/outline.h"
#include "report/page/markup.h"

static void put_text(FILE *stream, const char *text)
{
    for (; *text; text++) {
        if (strchr("\\`*_[]<>|&~$#!", *text))
            fputc('\\', stream);
        fputc((unsigned char)*text < ' ' ? ' ' : *text, stream);
    }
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

static void write_verbatim(FILE *stream, const char *text)
{
    fputs("\n    ", stream);
    for (; *text; text++)
        if (*text == '\n' || *text == '\r')
            fputs("\n    ", stream);
        else
            fputc(*text, stream);
    fputc('\n', stream);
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
        if (table->kinds[column] == 'c' && i >= table->columns)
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

void compare_write_markdown(FILE *stream, const struct comparison_report *report)
{
    compare_outline(stream, report,
                    &(struct medium){true, write_verdict, write_heading, write_line, write_verbatim,
                                     write_table, NULL});
}
