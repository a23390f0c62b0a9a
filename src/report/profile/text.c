/* A profile for the terminal. */
#include "report/profile/profile.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/terminal.h"
#include "report/annotation/annotation.h"
#include "report/stat/stat.h"
#include "result/costs.h"

enum {
    CALLS_WIDTH = 13
};

static int cost_width(const struct profile *profile, size_t event)
{
    const char *heading = event ? profile->result.events.items[event].name : "inclusive";

    return 2 + (int)MAX(strlen(group_digits(profile_total(profile, event)).text), strlen(heading));
}

static void write_totals(FILE *stream, const struct profile *profile)
{
    fputs("\n Profile of '", stream);
    terminal_put_text(stream, profile->result.command);
    fputs("':\n\n", stream);
    for (size_t event = 0; event < profile->result.events.count; event++) {
        const char *remark = profile_total_remark(&profile->result.events.items[event]);

        fprintf(stream, "%s%18s%s      %s%s%s\n", terminal_colour(stream, COLOUR_BOLD),
                group_digits(profile_total(profile, event)).text,
                terminal_colour(stream, COLOUR_RESET), profile->result.events.items[event].name,
                remark ? "  # " : "", remark ?: "");
    }
}

static void write_heading(FILE *stream, const struct profile *profile, struct profile_style style)
{
    fprintf(stream, "\n%s%*s%8s", terminal_colour(stream, COLOUR_DIM), cost_width(profile, 0),
            "self", "");
    if (profile->has_calls)
        fprintf(stream, "%*s%8s", cost_width(profile, 0), "inclusive", "");
    for (size_t event = 1; event < profile->result.events.count; event++)
        fprintf(stream, "%*s", cost_width(profile, event),
                profile->result.events.items[event].name);
    if (profile->has_calls && !style.by_line)
        fprintf(stream, "%*s", CALLS_WIDTH, "calls");
    fprintf(stream, "  %s%s\n", style.by_line ? "line" : "function",
            terminal_colour(stream, COLOUR_RESET));
}

static void write_share(FILE *stream, const struct profile *profile, uint64_t cost)
{
    fprintf(stream, "%*s %6.2f%%", cost_width(profile, 0), group_digits(cost).text,
            profile_percent(profile, cost));
}

static void write_row(FILE *stream, const struct profile *profile, const struct profile_row *row,
                      const char *const *names, struct profile_style style)
{
    write_share(stream, profile, row->self[0]);
    if (profile->has_calls)
        write_share(stream, profile, row->inclusive[0]);
    for (size_t event = 1; event < profile->result.events.count; event++)
        fprintf(stream, "%*s", cost_width(profile, event), group_digits(row->self[event]).text);
    if (profile->has_calls && !style.by_line)
        fprintf(stream, " %*s", CALLS_WIDTH - 1,
                row->function->is_inlined && !row->function->calls
                    ? "-"
                    : group_digits(row->function->calls).text);
    fputs("  ", stream);
    if (style.by_line) {
        terminal_put_text(stream, row->file ? basename(row->file) : "?");
        fprintf(stream, ":%u  ", row->line);
    }
    terminal_put_text(stream, profile_row_name(profile, names, row->function));
    fprintf(stream, "  %s(", terminal_colour(stream, COLOUR_DIM));
    terminal_put_text(stream, basename(row->function->object));
    fprintf(stream, "%s)%s\n", row->function->is_inlined ? ", inlined" : "",
            terminal_colour(stream, COLOUR_RESET));
}

static void write_rows(FILE *stream, struct profile *profile, const char *const *names,
                       struct profile_style style)
{
    profile_rows rows = profile_rows_create(profile, style);
    uint64_t rest = 0;

    write_heading(stream, profile, style);
    for (size_t i = 0; i < rows.count; i++)
        if (i < style.most_rows)
            write_row(stream, profile, &rows.items[i], names, style);
        else
            rest += rows.items[i].self[0];
    if (rows.count > style.most_rows) {
        write_share(stream, profile, rest);
        fprintf(stream, "  in %s more; --top 0 lists all\n",
                group_digits(rows.count - style.most_rows).text);
    }
    fputc('\n', stream);
    free(rows.items);
}

static void write_annotations(FILE *stream, struct profile *profile, const char *const *names,
                              const struct annotation_wishes *wishes)
{
    annotation_list list = profile_wished_annotations(profile, names, wishes);
    struct medium medium = text_medium();

    fputc('\n', stream);
    annotations_outline_asked(&(struct outline){stream, &medium}, &list,
                              (struct annotation_style){0});
    annotations_free(&list);
}

void profile_write_text(FILE *stream, struct profile *profile, struct profile_style style)
{
    const char **names = costs_name_functions(profile, true);
    char *cut_note = profile_cut_note(profile);

    write_totals(stream, profile);
    if (annotation_is_wished(&style.wishes))
        write_annotations(stream, profile, names, &style.wishes);
    else
        write_rows(stream, profile, names, style);
    stat_write_verdict(stream, &profile->result, " ");
    stat_write_notes(stream, &profile->result);
    if (cut_note)
        fprintf(stream, " %s\n", cut_note);
    fputc('\n', stream);
    free(cut_note);
    free(names);
}
