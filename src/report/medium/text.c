/* The terminal as a medium. */
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/terminal.h"
#include "report/medium/medium.h"

/* Whether the last thing written was a blank line, or nothing is written yet. */
static bool is_apart;

static void set_apart(FILE *stream)
{
    fputs(is_apart ? "" : "\n", stream);
    is_apart = true;
}

static void put_toned(FILE *stream, enum tone tone, const char *text)
{
    static const enum colour colours[] = {
        [TONE_PLAIN] = COLOUR_RESET, [TONE_FAINT] = COLOUR_DIM,      [TONE_GOOD] = COLOUR_GREEN,
        [TONE_BAD] = COLOUR_RED,     [TONE_WARNING] = COLOUR_YELLOW,
    };

    fputs(tone ? terminal_colour(stream, colours[tone]) : "", stream);
    terminal_put_text(stream, text);
    fputs(tone ? terminal_colour(stream, COLOUR_RESET) : "", stream);
}

static void write_line(FILE *stream, enum tone tone, const char *text, const char *code)
{
    put_toned(stream, tone, text);
    terminal_put_text(stream, code ?: "");
    fputc('\n', stream);
    is_apart = false;
}

static void write_verdict(FILE *stream, enum tone tone, const char *text)
{
    set_apart(stream);
    fputs(terminal_colour(stream, COLOUR_BOLD), stream);
    put_toned(stream, tone, text);
    fprintf(stream, "%s\n", terminal_colour(stream, COLOUR_RESET));
}

static void write_heading(FILE *stream, const char *code)
{
    set_apart(stream);
    fputs(terminal_colour(stream, COLOUR_BOLD), stream);
    terminal_put_text(stream, code);
    fprintf(stream, ":%s\n", terminal_colour(stream, COLOUR_RESET));
    is_apart = false;
}

static void write_verbatim(FILE *stream, const char *text)
{
    char *copy = xstrdup(text), *rest = copy;

    while (rest)
        write_line(stream, TONE_PLAIN, "  ", strsep(&rest, "\n"));
    free(copy);
}

static int width_of(const char *utf8)
{
    int width = 0;

    for (; *utf8; utf8++)
        width += (*utf8 & 0xc0) != 0x80;
    return width;
}

static void write_table(FILE *stream, const struct table *table)
{
    int *widths = xcalloc(table->columns, sizeof *widths);

    set_apart(stream);
    for (size_t i = 0; i < table->cells.count; i++)
        widths[i % table->columns] =
            MAX(widths[i % table->columns], width_of(table->cells.items[i].text));
    for (size_t i = 0; i < table->cells.count; i++) {
        const struct cell *cell = &table->cells.items[i];
        size_t column = i % table->columns;
        int padding = widths[column] - width_of(cell->text);
        bool is_number = table->kinds[column] == 'n', is_last = column == table->columns - 1;

        fprintf(stream, "%*s", is_last && !*cell->text ? 0 : 2 + (is_number ? padding : 0), "");
        put_toned(stream, cell->tone, cell->text);
        fprintf(stream, "%*s", is_number || is_last ? 0 : padding, is_last ? "\n" : "");
    }
    fputc('\n', stream);
    free(widths);
}

struct medium text_medium(void)
{
    is_apart = true;
    return (struct medium){
        .verdict = write_verdict,
        .heading = write_heading,
        .line = write_line,
        .verbatim = write_verbatim,
        .table = write_table,
    };
}
