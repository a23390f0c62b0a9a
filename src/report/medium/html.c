/* A web page as a medium. */
#include "report/page/html.h"

#include "report/medium/medium.h"

static const char *const tone_classes[] = {
    [TONE_PLAIN] = "",  [TONE_FAINT] = "faint",     [TONE_GOOD] = "good",
    [TONE_BAD] = "bad", [TONE_WARNING] = "warning",
};

static void put_element(FILE *stream, const char *tag, const char *text)
{
    fprintf(stream, "<%s>", tag);
    html_put_text(stream, text);
    fprintf(stream, "</%s>", tag);
}

static void write_verdict(FILE *stream, enum tone tone, const char *text)
{
    fprintf(stream, "<header class=\"%s\">", tone_classes[tone]);
    put_element(stream, "h1", text);
    fputs("</header>\n", stream);
}

static void write_heading(FILE *stream, const char *code)
{
    put_element(stream, "h2", code);
}

static void write_line(FILE *stream, enum tone tone, const char *text, const char *code)
{
    fprintf(stream, "<p class=\"%s\">", tone_classes[tone]);
    html_put_text(stream, text);
    if (code)
        put_element(stream, "code", code);
    fputs("</p>\n", stream);
}

static void write_verbatim(FILE *stream, const char *text)
{
    put_element(stream, "pre", text);
}

static const char *class_of(char kind)
{
    switch (kind) {
    case 'n':
        return "number";
    case 'w':
        return "words";
    case 't':
        return "text";
    case 's':
        return "source";
    default:
        return "code";
    }
}

static void write_cell(FILE *stream, const char *tag, char kind, const struct cell *cell)
{
    fprintf(stream, "<%s class=\"%s %s\">", tag, class_of(kind), tone_classes[cell->tone]);
    html_put_link(stream, cell->link, cell->text);
    fprintf(stream, "</%s>", tag);
}

static void write_table(FILE *stream, const struct table *table)
{
    fputs("<div class=\"table\"><table>\n<thead>", stream);
    for (size_t i = 0; i < table->cells.count; i++) {
        size_t column = i % table->columns;

        fprintf(stream, "%s%s", i == table->columns ? "</thead><tbody>" : "", column ? "" : "<tr>");
        write_cell(stream, i < table->columns ? "th" : "td", table->kinds[column],
                   &table->cells.items[i]);
        fputs(column == table->columns - 1 ? "</tr>\n" : "", stream);
    }
    fputs("</tbody></table></div>\n", stream);
}

struct medium html_medium(void)
{
    return (struct medium){
        .verdict_comes_first = true,
        .verdict = write_verdict,
        .heading = write_heading,
        .line = write_line,
        .verbatim = write_verbatim,
        .table = write_table,
    };
}
