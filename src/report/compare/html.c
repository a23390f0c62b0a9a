/* A comparison as one page, with charts and a differential flame graph. */
#include "report/page/html.h"
#include "base/embed.h"
#include "report/annotation/annotation.h"
#include "report/compare/compare.h"
#include "report/compare/history.h"
#include "report/compare/outline.h"
#include "report/page/flame.h"

EMBED_TEXT(compare_style, "report/compare/compare.css");
EMBED_TEXT(compare_script, "report/compare/compare.js");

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
    annotations_write_html(stream, &comparison->annotations, outline_annotation_style(comparison));
    fputs("<div class=\"charts\">", stream);
    html_put_json(stream, compare_to_json(comparison));
    fputs("</div>\n", stream);
    write_flames(stream, comparison);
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

    medium.pictures = write_pictures;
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
