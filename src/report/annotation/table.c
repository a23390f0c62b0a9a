/* An annotation as a table. The first event, or the one that a comparison is about, leads. */
#include "report/annotation/annotation.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/terminal.h"
#include "report/medium/phrase.h"

enum {
    HOT_PART = 10, /* of the function, for a row to stand out */
};

struct drawing {
    const struct annotation *annotation;
    struct annotation_style style;
    size_t event;
    bool is_of_code; /* and not of calls */
    uint64_t whole;  /* the weight of all rows */
    struct table table;
    VECTOR(char) kinds;
};

static uint64_t cost_of(const uint64_t *costs, size_t event)
{
    return costs ? costs[event] : 0;
}

/* In a comparison, what changed comes first. */
static uint64_t weight_of(const struct drawing *drawing, const struct annotated_row *row)
{
    uint64_t a = cost_of(row->sides[SIDE_A].inclusive, drawing->event);
    uint64_t b = cost_of(row->sides[SIDE_B].inclusive, drawing->event);

    return DISTANCE(a, b);
}

static int order_by_weight(const void *left, const void *right, void *drawing)
{
    const struct annotated_row *const *one = left, *const *other = right;
    uint64_t weights[] = {weight_of(drawing, *one), weight_of(drawing, *other)};

    return weights[0] != weights[1] ? (weights[0] > weights[1] ? -1 : 1)
                                    : (*one > *other) - (*one < *other);
}

static void add_heading(struct drawing *drawing, char kind, const char *heading)
{
    VECTOR_PUSH(&drawing->kinds, kind);
    ADD_CELL(&drawing->table, TONE_FAINT, "%s", heading);
}

static void add_headings(struct drawing *drawing)
{
    const struct annotation *annotation = drawing->annotation;

    if (annotation->compares) {
        add_heading(drawing, 'n', "change");
        add_heading(drawing, 'n', drawing->style.sides[SIDE_A]);
        add_heading(drawing, 'n', drawing->style.sides[SIDE_B]);
    } else {
        add_heading(drawing, 'n', drawing->is_of_code ? "self" : "inclusive");
        add_heading(drawing, 'n', "");
        if (drawing->is_of_code && annotation->has_calls)
            add_heading(drawing, 'n', "inclusive");
        for (size_t event = 0; event < annotation->event_count; event++)
            if (event != drawing->event)
                add_heading(drawing, 'n', annotation->events[event]);
    }
    if (annotation->has_calls)
        add_heading(drawing, 'n', "calls");
    if (annotation->kind == ANNOTATION_SOURCE) {
        add_heading(drawing, 'n', "line");
        add_heading(drawing, 's', "");
    } else if (annotation->kind == ANNOTATION_ASSEMBLY) {
        add_heading(drawing, 'w', "line");
        add_heading(drawing, 'n', "address");
        add_heading(drawing, 's', "");
    } else {
        add_heading(drawing, 'w', "at");
        add_heading(drawing, 'c', annotation->kind == ANNOTATION_CALLERS ? "caller" : "callee");
    }
    drawing->table.kinds = drawing->kinds.items;
    drawing->table.columns = drawing->kinds.count;
}

static void add_count(struct drawing *drawing, enum tone tone, uint64_t count)
{
    ADD_CELL(&drawing->table, tone, "%s", count ? group_digits(count).text : "");
}

static void add_both_costs(struct drawing *drawing, const struct annotated_row *row)
{
    uint64_t a = cost_of(row->sides[SIDE_A].inclusive, drawing->event);
    uint64_t b = cost_of(row->sides[SIDE_B].inclusive, drawing->event);

    ADD_CELL(&drawing->table, b > a ? TONE_BAD : TONE_GOOD, "%s", change_phrase(a, b).text);
    add_count(drawing, TONE_PLAIN, a);
    add_count(drawing, TONE_PLAIN, b);
}

static void add_costs(struct drawing *drawing, const struct annotated_row *row, enum tone tone)
{
    const struct annotation *annotation = drawing->annotation;
    const struct annotated_costs *costs = &row->sides[SIDE_B];
    const uint64_t *shown = drawing->is_of_code ? costs->self : costs->inclusive;
    uint64_t cost = cost_of(shown, drawing->event);
    uint64_t inclusive = cost_of(costs->inclusive, drawing->event);
    struct phrase share = {""};

    if (cost)
        PHRASE(share, "%.2f%%", 100.0 * (double)cost / (double)annotation->totals[drawing->event]);
    add_count(drawing, tone, cost);
    ADD_CELL(&drawing->table, TONE_FAINT, "%s", share.text);
    if (drawing->is_of_code && annotation->has_calls)
        add_count(drawing, tone, inclusive == cost ? 0 : inclusive);
    for (size_t event = 0; event < annotation->event_count; event++)
        if (event != drawing->event)
            add_count(drawing, TONE_PLAIN, cost_of(shown, event));
}

static void add_gap(struct drawing *drawing)
{
    for (size_t i = 1; i <= drawing->table.columns; i++)
        ADD_CELL(&drawing->table, TONE_FAINT, "%s", i == drawing->table.columns ? "..." : "");
}

static void add_row(struct drawing *drawing, const struct annotated_row *row)
{
    const struct annotation *annotation = drawing->annotation;
    const struct annotated_costs *a = &row->sides[SIDE_A], *b = &row->sides[SIDE_B];
    bool is_hot = drawing->is_of_code && weight_of(drawing, row) > drawing->whole / HOT_PART;
    enum tone tone = !b->self ? TONE_FAINT : is_hot ? TONE_WARNING : TONE_PLAIN;

    if (annotation->compares)
        add_both_costs(drawing, row);
    else
        add_costs(drawing, row, tone);
    if (annotation->has_calls)
        ADD_CELL(&drawing->table, TONE_PLAIN, "%s",
                 row->is_inlined
                     ? "inlined"
                     : calls_phrase(annotation->compares ? a->calls : b->calls, b->calls).text);
    if (annotation->kind != ANNOTATION_SOURCE)
        ADD_CELL(&drawing->table, TONE_FAINT, "%s", row->place);
    if (drawing->is_of_code)
        ADD_CELL(&drawing->table, TONE_FAINT, "%s", row->label);
    VECTOR_PUSH(&drawing->table.cells,
                (struct cell){xstrdup(row->text), tone,
                              drawing->is_of_code || !drawing->style.linked
                                  ? 0
                                  : annotations_link(drawing->style.linked, drawing->style.scope,
                                                     row->text)});
}

/* Code keeps its order, and calls go by weight. */
static void add_rows(struct drawing *drawing)
{
    const struct annotated_row *rows = drawing->annotation->rows.items;
    size_t count = drawing->annotation->rows.count,
           shown = MIN(count, drawing->style.most_rows ?: count);
    const struct annotated_row **order = xcalloc(count + 1, sizeof(const struct annotated_row *));
    bool *is_shown = xcalloc(count + 1, sizeof *is_shown);

    for (size_t i = 0; i < count; i++) {
        order[i] = &rows[i];
        drawing->whole += weight_of(drawing, &rows[i]);
    }
    qsort_r(order, count, sizeof(const struct annotated_row *), order_by_weight, drawing);
    for (size_t i = 0; i < shown; i++) {
        is_shown[order[i] - rows] = true;
        if (!drawing->is_of_code)
            add_row(drawing, order[i]);
    }
    for (size_t i = 0; drawing->is_of_code && i < count; i++) {
        if (is_shown[i] && i && (rows[i].follows_gap || !is_shown[i - 1]))
            add_gap(drawing);
        if (is_shown[i])
            add_row(drawing, &rows[i]);
    }
    free(order);
    free(is_shown);
}

void annotation_outline_table(const struct outline *outline, const struct annotation *annotation,
                              struct annotation_style style)
{
    struct drawing drawing = {
        .annotation = annotation,
        .style = style,
        .event = annotation_event(annotation, style.event),
        .is_of_code = annotation->kind >= ANNOTATION_SOURCE,
    };

    if (annotation->note)
        outline_line(outline, TONE_WARNING, xstrdup(annotation->note));
    add_headings(&drawing);
    add_rows(&drawing);
    finish_table(outline, &drawing.table);
    if (style.most_rows && annotation->rows.count > style.most_rows)
        outline_line(outline, TONE_FAINT,
                     xasprintf("These are the %s rows of %s that matter most.",
                               group_digits(style.most_rows).text,
                               group_digits(annotation->rows.count).text));
    free(drawing.kinds.items);
}

void annotations_outline_asked(const struct outline *outline, const annotation_list *list,
                               struct annotation_style style)
{
    static const char *const titles[] = {"Callers", "Callees", "Source", "Assembly"};

    for (size_t i = 0; i < list->count; i++) {
        const struct annotation *annotation = &list->items[i];
        const char *event =
            event_phrase(annotation->events[annotation_event(annotation, style.event)]);

        if (!annotation->is_asked ||
            (annotation->kind == ANNOTATION_CALLEES && !annotation->rows.count))
            continue;

        bool names_file = annotation->kind == ANNOTATION_SOURCE;

        outline_line(outline, TONE_PLAIN,
                     xasprintf("%s of %s%s%s, in %s:%s", titles[annotation->kind],
                               annotation->function, names_file ? ", from " : "",
                               names_file ? annotation->file : "", event,
                               annotation->rows.count || annotation->note ? "" : " none."));
        annotation_outline_table(outline, annotation, style);
    }
}
