#include "report/compare/history.h"

#include <math.h>
#include <stdlib.h>

#include "base/macros.h"
#include "report/compare/parts.h"

enum {
    SERIES_PER_TABLE = 3
};

static void add_values(struct table *table, const struct history_series *series, size_t commit)
{
    size_t earlier = commit;

    while (earlier > 0 && isnan(series->values[earlier - 1]))
        earlier--;

    double change = earlier ? series->values[commit] / series->values[earlier - 1] - 1 : NAN;

    ADD_CELL(table, TONE_PLAIN, "%s",
             number_phrase(series->values[commit], series->is_metric).text);
    ADD_CELL(table, TONE_FAINT, "%s", fabs(change) >= 1e-5 ? percent(change, true).text : "");
}

static void write_counts(const struct outline *outline, const struct history *history, size_t first)
{
    const struct history_series *series = history->series.items + first;
    size_t count = MIN(SERIES_PER_TABLE, history->series.count - first);
    char kinds[2 * SERIES_PER_TABLE + 4];
    struct table table = {.kinds = kinds, .columns = 2 * count + 3};

    snprintf(kinds, sizeof kinds, "ww%.*sc", (int)(2 * count), "nnnnnn");
    ADD_CELL(&table, TONE_FAINT, "commit");
    ADD_CELL(&table, TONE_FAINT, "date");
    for (size_t i = 0; i < count; i++) {
        ADD_CELL(&table, TONE_FAINT, "%s: %s", series[i].benchmark, series[i].event);
        ADD_CELL(&table, TONE_FAINT, "change");
    }
    ADD_CELL(&table, TONE_FAINT, "subject");
    for (size_t row = 0; row < history->commits.count; row++) {
        const struct history_commit *commit = &history->commits.items[row];

        if (!commit->is_visited)
            continue;
        ADD_CELL(&table, TONE_PLAIN, "%.10s", commit->id);
        ADD_CELL(&table, TONE_FAINT, "%s", commit->date);
        for (size_t i = 0; i < count; i++)
            add_values(&table, &series[i], row);
        ADD_CELL(&table, commit->failure ? TONE_WARNING : TONE_PLAIN, "%s%s",
                 commit->is_broken ? "(does not build) " : "", commit->subject);
    }
    finish_table(outline, &table);
}

static void write_move(const struct outline *outline, const struct history *history,
                       const struct history_move *move)
{
    outline_line(outline, move->over_limit ? TONE_BAD : TONE_PLAIN,
                 xasprintf("%s: %s %s, %s.", move->benchmark, percent(move->change, true).text,
                           move->event, move->verdict));
    if (move->from + 1 < move->to)
        outline_line(outline, TONE_WARNING,
                     xasprintf("That is since %.10s: the commits between have no counts.",
                               history->commits.items[move->from].id));
    outline_functions(outline, &move->functions, "before", "after");
    if (move->differences.count)
        outline_differences(outline, &move->differences);
    for (size_t i = 0; i < move->advice.count; i++)
        outline_line(outline, TONE_WARNING, xasprintf("Note: %s.", move->advice.items[i]));
}

void history_outline_body(FILE *stream, const struct history *history, const struct medium *medium)
{
    const struct outline outline = {stream, medium};
    const struct history_move *move = history->moves.items, *end = move + history->moves.count;

    for (size_t first = 0; first < history->series.count; first += SERIES_PER_TABLE)
        write_counts(&outline, history, first);
    for (size_t i = 0; i < history->commits.count; i++) {
        const struct history_commit *commit = &history->commits.items[i];
        char *title = xasprintf("%.10s %s", commit->id, commit->subject);

        if (commit->failure || (move < end && move->to == i))
            medium->heading(stream, title);
        if (commit->failure)
            medium->verbatim(stream, commit->failure);
        for (; move < end && move->to == i; move++)
            write_move(&outline, history, move);
        free(title);
    }
}

/* Gives whether any commit went above a limit. */
static bool write_culprits(FILE *stream, const struct history *history)
{
    size_t last = 0, failed = 0;

    fprintf(stream, "%zu commits. ", history->commits.count - 1);
    for (size_t i = 0; i < history->moves.count; i++) {
        const struct history_move *move = &history->moves.items[i];

        if (!move->over_limit || move->to == last)
            continue;
        fprintf(stream, "%s%.10s",
                last ? ", " : "Above the limit: ", history->commits.items[move->to].id);
        last = move->to;
    }
    fputs(last ? "." : "None is shown to be above the limit.", stream);
    for (size_t i = 0; i < history->commits.count; i++)
        failed += history->commits.items[i].failure != NULL;
    if (failed)
        fprintf(stream, " %zu could not be built or measured.", failed);
    return last;
}

void history_outline_verdict(FILE *stream, const struct history *history,
                             const struct medium *medium)
{
    const struct history_commit *bad = &history->commits.items[history->first_bad];
    bool is_bad = history->first_bad;
    char *text = NULL;
    size_t length = 0;
    FILE *draft = open_memstream(&text, &length);

    if (!history->is_bisection)
        is_bad = write_culprits(draft, history);
    else if (!history->first_bad)
        fputs("Nothing to bisect: the last commit is not shown to be above the limit.", draft);
    else if (history->last_good + 1 == history->first_bad)
        fprintf(draft, "The first bad commit is %.10s: %s", bad->id, bad->subject);
    else
        fprintf(draft,
                "The first bad commit is %.10s, or one of the %zu before it, which could "
                "not be judged.",
                bad->id, history->first_bad - history->last_good - 1);
    fclose(draft);
    medium->verdict(stream, is_bad ? TONE_BAD : TONE_PLAIN, text);
    free(text);
}

void history_write_text(FILE *stream, const struct history *history)
{
    struct medium medium = text_medium();

    history_outline_body(stream, history, &medium);
    history_outline_verdict(stream, history, &medium);
}
