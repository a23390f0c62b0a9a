/* A profile as one page, with a flame graph. */
#include "report/profile/profile.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/terminal.h"
#include "report/annotation/annotation.h"
#include "report/page/flame.h"
#include "report/page/html.h"
#include "result/costs.h"

enum {
    MOST_FUNCTIONS = 100,
    MOST_LINES = 50,
    SMALLEST_PART = 10000, /* of some event, for a row */
    MOST_ANNOTATED = 25,   /* by their own cost, and as many of the user's by inclusive cost */
};

struct page {
    FILE *stream;
    struct profile *profile;
    const char **names;
    annotation_list annotations;
};

static void write_summary(FILE *stream, const struct profile *profile)
{
    const struct result *result = &profile->result;

    fputs("<h1>Profile of <code>", stream);
    html_put_text(stream, result->command);
    fputs("</code></h1>\n<p>", stream);
    for (size_t event = 0; event < result->events.count; event++) {
        fprintf(stream, "%s<strong>%s</strong> ", event ? ", " : "",
                group_digits(profile_total(profile, event)).text);
        html_put_text(stream, result->events.items[event].name);
        if (profile_total_remark(&result->events.items[event]))
            fprintf(stream, " (%s)", profile_total_remark(&result->events.items[event]));
    }
    fprintf(stream, "</p>\n<p class=\"faint\">exit status %d; seed %" PRIu64 "; model %u",
            result->runs.items[0].exit_status, result->runs.items[0].seed, result->model);
    for (size_t i = 0; i < result->settings.count; i++) {
        fprintf(stream, "; %s ", result->settings.items[i].name);
        html_put_text(stream, result->settings.items[i].value);
    }
    fputs("</p>\n", stream);
    for (size_t i = 0; i < result->caveats.count; i++) {
        fprintf(stream,
                "<p class=\"warning\">%s: ", result_caveat_label(&result->caveats.items[i]));
        html_put_text(stream, result->caveats.items[i].text);
        fputs("</p>\n", stream);
    }
}

static void write_number(FILE *stream, uint64_t number)
{
    fprintf(stream, "<td class=\"number\">%s</td>", group_digits(number).text);
}

static void write_share(FILE *stream, const struct profile *profile, uint64_t cost)
{
    write_number(stream, cost);
    fprintf(stream, "<td class=\"number faint\">%.2f%%</td>", profile_percent(profile, cost));
}

/* A library's static functions may share a name, and the page then shows only the costliest. */
static uint64_t link_to(const struct page *page, const struct profile_function *function)
{
    size_t index = function - page->profile->functions.items;

    for (size_t i = 0; i < index; i++)
        if (page->names[i] == page->names[index])
            return 0;
    return annotations_link(&page->annotations, NULL, page->names[index]);
}

static void write_row(const struct page *page, const struct profile_row *row, bool with_calls)
{
    const struct profile *profile = page->profile;
    FILE *stream = page->stream;

    fputs("<tr>", stream);
    write_share(stream, profile, row->self[0]);
    if (profile->has_calls)
        write_share(stream, profile, row->inclusive[0]);
    for (size_t event = 1; event < profile->result.events.count; event++)
        write_number(stream, row->self[event]);
    if (with_calls && row->function->is_inlined && !row->function->calls)
        fputs("<td class=\"number faint\">inlined</td>", stream);
    else if (with_calls)
        write_number(stream, row->function->calls);
    fputs("<td><code>", stream);
    html_put_link(stream, link_to(page, row->function),
                  profile_row_name(profile, page->names, row->function));
    fputs("</code></td><td class=\"faint\" title=\"", stream);
    html_put_text(stream, row->file ?: row->function->object);
    fputs("\">", stream);
    html_put_text(stream, basename(row->file ?: row->function->object));
    if (row->file)
        fprintf(stream, ":%u", row->line);
    fputs("</td></tr>\n", stream);
}

static bool is_negligible(const struct profile *profile, const struct profile_row *row)
{
    for (size_t event = 0; event < profile->result.events.count; event++)
        if (row->self[event] > profile_total(profile, event) / SMALLEST_PART)
            return false;
    return true;
}

static void write_table(const struct page *page, struct profile_style style)
{
    struct profile *profile = page->profile;
    FILE *stream = page->stream;
    profile_rows rows = profile_rows_create(profile, style);
    bool with_calls = profile->has_calls && !style.by_line;

    fprintf(stream,
            "<h2>Costliest %s</h2>\n<table>\n<thead><tr><th class=\"number\">self</th><th></th>",
            style.by_line ? "lines" : "functions");
    if (profile->has_calls)
        fputs("<th class=\"number\">inclusive</th><th></th>", stream);
    for (size_t event = 1; event < profile->result.events.count; event++) {
        fputs("<th class=\"number\">", stream);
        html_put_text(stream, profile->result.events.items[event].name);
        fputs("</th>", stream);
    }
    fprintf(stream, "%s<th>function</th><th>source</th></tr></thead>\n<tbody>\n",
            with_calls ? "<th class=\"number\">calls</th>" : "");
    for (size_t i = 0, written = 0; i < rows.count && written < style.most_rows; i++)
        if (!is_negligible(profile, &rows.items[i])) {
            write_row(page, &rows.items[i], with_calls);
            written++;
        }
    fputs("</tbody>\n</table>\n", stream);
    free(rows.items);
}

static void annotate_costliest(struct page *page, bool only_own)
{
    struct profile *profile = page->profile;
    profile_rows rows = profile_rows_create(
        profile, (struct profile_style){.by_inclusive = only_own, .only_own = only_own});

    for (size_t i = 0; i < rows.count && i < MOST_ANNOTATED; i++) {
        const struct profile_function *function = rows.items[i].function;
        struct annotated_function annotated = {
            page->names[function - profile->functions.items], {NULL, profile}, {NULL, function}};

        if (annotations_link(&page->annotations, NULL, annotated.name))
            continue;
        for (enum annotation_kind kind = 0; kind < ANNOTATION_KINDS; kind++)
            VECTOR_PUSH(&page->annotations, annotation_create(kind, &annotated));
    }
    free(rows.items);
}

void profile_write_html(FILE *stream, struct profile *profile,
                        const struct annotation_wishes *wishes)
{
    struct page page = {stream, profile, costs_name_functions(profile, true), {0}};
    char *cut_note = profile_cut_note(profile);

    page.annotations = profile_wished_annotations(profile, page.names, wishes);
    annotate_costliest(&page, false);
    annotate_costliest(&page, true);
    html_begin_page(stream, profile->result.command);
    write_summary(stream, profile);
    if (cut_note)
        fprintf(stream, "<p class=\"warning\">%s</p>\n", cut_note);
    for (size_t event = 0; event < profile->result.events.count; event++) {
        fputs("<h2>Flame graph of ", stream);
        html_put_text(stream, profile->result.events.items[event].name);
        fputs("</h2>\n", stream);
        flame_write(stream, profile, NULL, event);
    }
    write_table(&page, (struct profile_style){.most_rows = MOST_FUNCTIONS});
    write_table(&page, (struct profile_style){.by_line = true, .most_rows = MOST_LINES});
    fputs("<h2>Callers, source and assembly</h2>\n", stream);
    annotations_write_html(stream, &page.annotations, (struct annotation_style){0});
    html_end_page(stream);
    annotations_free(&page.annotations);
    free(page.names);
    free(cut_note);
}
