#include "report/compare/parts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/terminal.h"

enum {
    MOST_DIFFERENCES = 12
};

static struct phrase times(uint64_t count)
{
    struct phrase phrase;

    if (count == 1 || count == 2)
        PHRASE(phrase, "%s", count == 1 ? "once" : "twice");
    else
        PHRASE(phrase, "%s times", group_digits(count).text);
    return phrase;
}

/* What follows the function's name. */
static char *cause_deed(const struct cause *cause)
{
    const char *callee = cause->callee;
    const char *way = cause->cost[SIDE_B] > cause->cost[SIDE_A] ? "more" : "less";
    const char *inlined = cause->is_inlined ? " (inlined)" : "";
    uint64_t before = cause->calls[SIDE_A], after = cause->calls[SIDE_B];
    bool is_counted = !cause->is_inlined && (before || after);

    if (!callee)
        return xasprintf("itself costs %s", way);
    if (!cause->cost[SIDE_B] && !after)
        return xasprintf("no longer calls %s%s", callee, inlined);
    if (!cause->cost[SIDE_A] && !before && !is_counted)
        return xasprintf("now calls %s%s", callee, inlined);
    if (!is_counted || cause->is_unlisted[SIDE_B])
        return xasprintf("spends %s in %s%s", way, callee, inlined);
    if (cause->may_be_old)
        return xasprintf("spends %s in %s, which it calls %s", way, callee, times(after).text);
    if (!before)
        return xasprintf("now calls %s %s", callee, times(after).text);
    if (before != after)
        return xasprintf("now calls %s %s instead of %s", callee, times(after).text,
                         before <= 2 ? times(before).text : group_digits(before).text);
    return xasprintf("spends %s in %s, which it still calls %s", way, callee, times(after).text);
}

char *cause_text(const struct cause *cause)
{
    char *deed = cause_deed(cause);
    const char *at = !*cause->place        ? ""
                     : !cause->callee      ? ", above all at "
                     : cause->cost[SIDE_B] ? ", at "
                                           : ", as it did at ";
    char *text = xasprintf("%s %s%s%s", cause->function, deed, at, cause->place);

    free(deed);
    return text;
}

static void add_change(struct table *table, const uint64_t cost[SIDES], const bool is_bound[SIDES],
                       uint64_t total_before)
{
    uint64_t a = cost[SIDE_A], b = cost[SIDE_B];

    ADD_CELL(table, b > a ? TONE_BAD : TONE_GOOD, "%s%s",
             is_bound[SIDE_A]   ? "≥ "
             : is_bound[SIDE_B] ? "≤ "
                                : "",
             change_phrase(a, b).text);
    ADD_CELL(table, TONE_PLAIN, "%s",
             percent(((double)b - (double)a) / (double)total_before, true).text);
}

static void outline_causes(const struct outline *outline, const struct function_changes *functions)
{
    struct table table = start_table("nnt", (const char *[]){"change", "of the whole", "cause"});

    for (size_t i = 0; i < functions->causes.count; i++) {
        const struct cause *cause = &functions->causes.items[i];

        add_change(&table, cause->cost, cause->is_unlisted, functions->total_before);
        VECTOR_PUSH(&table.cells, (struct cell){.text = cause_text(cause)});
    }
    if (functions->causes.count)
        outline_line(outline, TONE_PLAIN,
                     xasprintf("Where the change of %s begins, at seed %" PRIu64 ":",
                               event_phrase(functions->event), functions->seed));
    finish_table(outline, &table);
}

static void outline_list(const struct outline *outline, const struct function_changes *functions,
                         bool is_inclusive, const char *const sides[SIDES])
{
    const function_change_list *list = is_inclusive ? &functions->inclusives : &functions->list;
    struct table table =
        start_table(is_inclusive ? "nnnnnc" : "nnnnc",
                    (const char *[]){"change", "of the whole", sides[SIDE_A], sides[SIDE_B],
                                     is_inclusive ? "calls" : "function", "function"});

    for (size_t i = 0; i < list->count; i++) {
        const struct function_change *function = &list->items[i];
        const bool *is_bound = function->is_unlisted;

        add_change(&table, function->cost, is_bound, functions->total_before);
        for (enum side side = SIDE_A; side < SIDES; side++)
            ADD_CELL(&table, TONE_PLAIN, "%s%s", is_bound[side] ? "≤ " : "",
                     group_digits(function->cost[side]).text);
        if (is_inclusive)
            ADD_CELL(&table, TONE_PLAIN, "%s",
                     is_bound[SIDE_A] || is_bound[SIDE_B] ? ""
                     : function->is_inlined
                         ? "inlined"
                         : calls_phrase(function->calls[SIDE_A], function->calls[SIDE_B]).text);
        ADD_CELL(&table, TONE_PLAIN, "%s", function->name);
    }
    if (list->count)
        outline_line(outline, TONE_PLAIN,
                     xasprintf("Functions whose %s %s changed most, at seed %" PRIu64 ":",
                               is_inclusive ? "inclusive" : "own", event_phrase(functions->event),
                               functions->seed));
    finish_table(outline, &table);
}

void outline_functions(const struct outline *outline, const struct function_changes *functions,
                       const char *before, const char *after)
{
    outline_causes(outline, functions);
    outline_list(outline, functions, true, (const char *[]){before, after});
    outline_list(outline, functions, false, (const char *[]){before, after});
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
