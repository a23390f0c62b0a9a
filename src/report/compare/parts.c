#include "report/compare/parts.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/terminal.h"

enum {
    MOST_DIFFERENCES = 12
};

struct phrase number_phrase(double value, bool is_metric)
{
    struct phrase phrase = {"-"};

    if (isnan(value))
        return phrase;
    if (value >= 0x1p63 || (is_metric && value < 1e5 && value != round(value)))
        PHRASE(phrase, "%.6g", value);
    else if (value < 100 && value != round(value))
        PHRASE(phrase, "%.1f", value);
    else
        PHRASE(phrase, "%s", group_digits((uint64_t)round(value)).text);
    return phrase;
}

/* Two digits that matter, however small the share is. */
int percent_decimals(double share)
{
    double size = fabs(share) * 100;

    return size == 0 ? 0 : size >= 10 ? 1 : (int)fmin(fmax(2, 1 - floor(log10(size))), 9);
}

struct phrase percent(double share, bool has_sign)
{
    struct phrase phrase = {"-"};

    if (isinf(share))
        PHRASE(phrase, "%s∞", has_sign ? "+" : "");
    else if (!isnan(share))
        PHRASE(phrase, has_sign && share != 0 ? "%+.*f%%" : "%.*f%%", percent_decimals(share),
               share ? share * 100 : 0);
    return phrase;
}

struct table start_table(const char *kinds, const char *const *headings)
{
    struct table table = {.kinds = kinds, .columns = strlen(kinds)};

    for (size_t i = 0; i < table.columns; i++)
        ADD_CELL(&table, TONE_FAINT, "%s", headings[i]);
    return table;
}

void finish_table(const struct outline *outline, struct table *table)
{
    if (table->cells.count > table->columns)
        outline->medium->table(outline->stream, table);
    for (size_t i = 0; i < table->cells.count; i++)
        free(table->cells.items[i].text);
    free(table->cells.items);
}

void outline_line(const struct outline *outline, enum tone tone, char *text)
{
    outline->medium->line(outline->stream, tone, text, NULL);
    free(text);
}

void outline_functions(const struct outline *outline, const struct function_changes *functions,
                       const char *before, const char *after)
{
    struct table table =
        start_table("nnnnc", (const char *[]){"change", "of the whole", before, after, "function"});

    for (size_t i = 0; i < functions->list.count; i++) {
        const struct function_change *function = &functions->list.items[i];
        const bool *is_bound = function->is_unlisted;
        uint64_t a = function->cost[SIDE_A], b = function->cost[SIDE_B];

        ADD_CELL(&table, b > a ? TONE_BAD : TONE_GOOD, "%s%c%s",
                 is_bound[SIDE_A]   ? "≥ "
                 : is_bound[SIDE_B] ? "≤ "
                                    : "",
                 b > a ? '+' : '-', group_digits(MAX(a, b) - MIN(a, b)).text);
        ADD_CELL(&table, TONE_PLAIN, "%s",
                 percent(((double)b - (double)a) / (double)functions->total_before, true).text);
        for (enum side side = SIDE_A; side < SIDES; side++)
            ADD_CELL(&table, TONE_PLAIN, "%s%s", is_bound[side] ? "≤ " : "",
                     group_digits(function->cost[side]).text);
        ADD_CELL(&table, TONE_PLAIN, "%s", function->name);
    }
    if (functions->list.count)
        outline_line(outline, TONE_PLAIN,
                     xasprintf("Functions whose own %s changed most, at seed %" PRIu64 ":",
                               functions->event, functions->seed));
    finish_table(outline, &table);
}

void outline_differences(const struct outline *outline, const string_list *differences)
{
    char *joined = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&joined, &length);

    for (size_t i = 0; i < MIN(differences->count, MOST_DIFFERENCES); i++)
        fprintf(stream, "%s%s", i ? ", " : "", differences->items[i]);
    if (differences->count > MOST_DIFFERENCES)
        fprintf(stream, " and %zu more", differences->count - MOST_DIFFERENCES);
    fclose(stream);
    outline_line(outline, TONE_PLAIN, xasprintf("Inputs that differ: %s.", joined));
    free(joined);
}
