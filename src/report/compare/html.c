/* A comparison as one page, with charts and a differential flame graph. */
#include "report/page/html.h"
#include "base/embed.h"
#include "report/compare/compare.h"
#include "report/compare/history.h"
#include "report/compare/outline.h"
#include "report/page/flame.h"

EMBED_TEXT(compare_style, "report/compare/compare.css");
EMBED_TEXT(compare_script, "report/compare/compare.js");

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

static void write_table(FILE *stream, const struct table *table)
{
    fputs("<div class=\"table\"><table>\n<thead>", stream);
    for (size_t i = 0; i < table->cells.count; i++) {
        const struct cell *cell = &table->cells.items[i];
        size_t column = i % table->columns;
        bool is_heading = i < table->columns;

        fprintf(stream, "%s%s<%s class=\"%s %s\">", i == table->columns ? "</thead><tbody>" : "",
                column ? "" : "<tr>", is_heading ? "th" : "td",
                table->kinds[column] == 'n'   ? "number"
                : table->kinds[column] == 'w' ? "words"
                                              : "code",
                tone_classes[cell->tone]);
        html_put_text(stream, cell->text);
        fprintf(stream, "</%s>%s", is_heading ? "th" : "td",
                column == table->columns - 1 ? "</tr>\n" : "");
    }
    fputs("</tbody></table></div>\n", stream);
}

static void write_flames(FILE *stream, const struct comparison *comparison)
{
    const char *event = comparison->functions.event;
    struct profile *flat[SIDES] = {0};
    const struct profile *profiles[SIDES];

    for (enum side side = SIDE_A; side < SIDES; side++) {
        const struct measurement *measurement = &comparison->sides[side];

        if (!measurement->profile && event)
            flat[side] = costs_to_profile(costs_find(&measurement->costs, event));
        profiles[side] = measurement->profile ?: flat[side];
    }
    if (profiles[SIDE_A] && profiles[SIDE_B]) {
        const struct result *result = &profiles[SIDE_B]->result;
        int index = result_find_event(result, event ?: comparison->changes.items[0].event->name);

        fprintf(
            stream, "<h3>Where the counts went at seed %llu</h3>\n",
            (unsigned long long)(event ? comparison->functions.seed : result->runs.items[0].seed));
        flame_write(stream, profiles[SIDE_B], profiles[SIDE_A], index < 0 ? 0 : index);
    }
    profile_free(flat[SIDE_A]);
    profile_free(flat[SIDE_B]);
}

static void write_pictures(FILE *stream, const struct comparison *comparison)
{
    fputs("<div class=\"charts\">", stream);
    html_put_json(stream, compare_to_json(comparison));
    fputs("</div>\n", stream);
    write_flames(stream, comparison);
}

static struct medium html_medium(void)
{
    return (struct medium){
        .verdict_comes_first = true,
        .verdict = write_verdict,
        .heading = write_heading,
        .line = write_line,
        .verbatim = write_verbatim,
        .table = write_table,
        .pictures = write_pictures,
    };
}

static void begin_page(FILE *stream, const char *title)
{
    html_begin_page(stream, title);
    fprintf(stream, "<style>\n%s</style>\n", compare_style);
}

static void end_page(FILE *stream)
{
    fprintf(stream, "<script>\n%s</script>\n", compare_script);
    html_end_page(stream);
}

void compare_write_html(FILE *stream, const struct comparison_report *report)
{
    struct medium medium = html_medium();

    begin_page(stream, report->is_suite ? "steady check" : "steady compare");
    compare_outline(stream, report, &medium);
    end_page(stream);
}

void history_write_html(FILE *stream, const struct history *history)
{
    struct medium medium = html_medium();

    begin_page(stream, "steady history");
    history_outline_verdict(stream, history, &medium);
    fputs("<div class=\"history figures\">", stream);
    html_put_json(stream, history_to_json(history));
    fputs("</div>\n", stream);
    history_outline_body(stream, history, &medium);
    end_page(stream);
}
