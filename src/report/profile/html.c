/* A profile as one page, with a flame graph. */
#include "report/profile/profile.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/terminal.h"
#include "report/page/flame.h"
#include "report/page/html.h"

enum {
    MOST_FUNCTIONS = 100,
    MOST_LINES = 50,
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
        fputs(result->events.items[event].simulated ? " (simulated)" : "", stream);
    }
    fprintf(stream, "</p>\n<p class=\"faint\">exit status %d; seed %" PRIu64 "; model %u",
            result->runs.items[0].exit_status, result->runs.items[0].seed, result->model);
    for (size_t i = 0; i < result->settings.count; i++) {
        fprintf(stream, "; %s ", result->settings.items[i].name);
        html_put_text(stream, result->settings.items[i].value);
    }
    fputs("</p>\n", stream);
    for (size_t i = 0; i < result->caveats.count; i++) {
        fputs("<p class=\"warning\">Not repeatable: ", stream);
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

static void write_row(FILE *stream, const struct profile *profile, const struct profile_row *row,
                      bool with_calls)
{
    fputs("<tr>", stream);
    write_share(stream, profile, row->self[0]);
    if (profile->has_calls)
        write_share(stream, profile, row->inclusive[0]);
    for (size_t event = 1; event < profile->result.events.count; event++)
        write_number(stream, row->self[event]);
    if (with_calls)
        write_number(stream, row->function->calls);
    fputs("<td><code>", stream);
    html_put_text(stream, row->function->name);
    fputs("</code></td><td class=\"faint\" title=\"", stream);
    html_put_text(stream, row->file ?: row->function->object);
    fputs("\">", stream);
    html_put_text(stream, basename(row->file ?: row->function->object));
    if (row->file)
        fprintf(stream, ":%u", row->line);
    fputs("</td></tr>\n", stream);
}

static void write_table(FILE *stream, struct profile *profile, struct profile_style style)
{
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
    for (size_t i = 0; i < rows.count && i < style.most_rows; i++)
        write_row(stream, profile, &rows.items[i], with_calls);
    fputs("</tbody>\n</table>\n", stream);
    free(rows.items);
}

void profile_write_html(FILE *stream, struct profile *profile)
{
    html_begin_page(stream, profile->result.command);
    write_summary(stream, profile);
    for (size_t event = 0; event < profile->result.events.count; event++) {
        fputs("<h2>Flame graph of ", stream);
        html_put_text(stream, profile->result.events.items[event].name);
        fputs("</h2>\n", stream);
        flame_write(stream, profile, NULL, event);
    }
    write_table(stream, profile, (struct profile_style){.most_rows = MOST_FUNCTIONS});
    write_table(stream, profile, (struct profile_style){.by_line = true, .most_rows = MOST_LINES});
    html_end_page(stream);
}
