/* Two builds share neither addresses nor line numbers, so their listings are paired by likeness. */
#include "result/annotation.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "result/alignment.h"
#include "result/costs.h"
#include "result/listing.h"
#include "symbols/names.h"

enum {
    CONTEXT_LINES = 3, /* on each side of one that ran */
};

struct annotator {
    const struct annotated_function *function;
    struct annotation annotation;
    listing listings[SIDES];
    const char **texts[SIDES]; /* of each listed line, or null */
    bool texts_tell;           /* which lines are the same in both builds */
};

static const struct source *source_of(const struct annotator *annotator, enum side side,
                                      const char *file)
{
    static const struct source none;

    return file ? sources_get(&annotator->function->profiles[side]->sources, file,
                              annotator->function->functions[side]->object)
                : &none;
}

/* One file that both builds name has been edited between them, or else says nothing new. */
static void read_texts(struct annotator *annotator)
{
    const struct source *first[SIDES] = {0};

    for (enum side side = SIDE_A; side < SIDES; side++) {
        const listing *items = &annotator->listings[side];

        annotator->texts[side] = xcalloc(items->count + 1, sizeof(const char *));
        for (size_t i = 0; i < items->count; i++) {
            const struct source *source = source_of(annotator, side, items->items[i].file);

            first[side] = first[side] ?: source;
            annotator->texts[side][i] = source_line_text(source, items->items[i].line);
        }
    }
    annotator->texts_tell = first[SIDE_A] && first[SIDE_B] && !first[SIDE_A]->is_newer &&
                            first[SIDE_A]->fingerprint != first[SIDE_B]->fingerprint;

    const struct source *shown = first[SIDE_B] ?: first[SIDE_A];

    if (shown && !shown->lines.count)
        annotator->annotation.note = "The source file cannot be read.";
    else if (shown && shown->is_newer)
        annotator->annotation.note =
            "The source file is newer than the program, so its lines may have moved.";
}

static const char *without_indent(const char *text)
{
    return text + strspn(text, " \t");
}

static unsigned line_likeness(const struct annotator *annotator, size_t a, size_t b)
{
    const listing *as = &annotator->listings[SIDE_A], *bs = &annotator->listings[SIDE_B];
    const struct listed *one = &as->items[a], *other = &bs->items[b];
    const char *one_text = annotator->texts[SIDE_A][a], *other_text = annotator->texts[SIDE_B][b];
    bool from_start = one->line - as->items[0].line == other->line - bs->items[0].line;
    bool from_end =
        one->line - as->items[as->count - 1].line == other->line - bs->items[bs->count - 1].line;
    bool has_same_text = annotator->texts_tell && one_text && other_text &&
                         strcmp(without_indent(one_text), without_indent(other_text)) == 0;

    if (!has_same_text && one->shape != other->shape)
        return from_start && from_end;
    return 16 * has_same_text + 4 * (one->shape != 0) + 3 * (one->self[0] == other->self[0]) +
           from_start + from_end;
}

static unsigned likeness(size_t a, size_t b, const void *context)
{
    const struct annotator *annotator = context;
    const struct listed *one = &annotator->listings[SIDE_A].items[a];
    const struct listed *other = &annotator->listings[SIDE_B].items[b];

    if (annotator->annotation.kind == ANNOTATION_SOURCE)
        return line_likeness(annotator, a, b);
    if (one->shape != other->shape) /* perhaps only by its registers */
        return annotator->annotation.kind == ANNOTATION_ASSEMBLY && !one->calls && !other->calls &&
               strncmp(one->text, other->text, strcspn(one->text, " ") + 1) == 0;
    return 2 + (one->calls == other->calls) + (one->inclusive[0] == other->inclusive[0]);
}

static uint64_t *copy_cost(const struct annotation *annotation, const uint64_t *cost)
{
    return memcpy(xcalloc(annotation->event_count, sizeof *cost), cost,
                  annotation->event_count * sizeof *cost);
}

static char *expand_tabs(const char *text)
{
    enum {
        TAB_WIDTH = 8,
        MOST_COLUMNS = 200, /* a generated file may be one line */
    };
    char line[MOST_COLUMNS + TAB_WIDTH], *end = line;

    for (; *text && end < line + MOST_COLUMNS; text++)
        do
            *end++ = *text == '\t' ? ' ' : *text;
        while (*text == '\t' && (end - line) % TAB_WIDTH);
    while ((*text & 0xc0) == 0x80 && end > line) /* inside a character of UTF-8 */
    {
        text--;
        end--;
    }
    return xasprintf("%.*s%s", (int)(end - line), line, *text ? "..." : "");
}

static char *place_of(const struct listed *item)
{
    return item->file && item->line ? xasprintf("%s:%u", basename(item->file), item->line)
                                    : xstrdup("");
}

static void add_row(struct annotator *annotator, struct pairing pairing)
{
    struct annotation *annotation = &annotator->annotation;
    enum side shown = pairing.items[SIDE_B] == UNPAIRED ? SIDE_A : SIDE_B;
    const struct listed *item = &annotator->listings[shown].items[pairing.items[shown]];
    struct annotated_row row = {.place = place_of(item),
                                .is_inlined = item->is_inlined,
                                .follows_gap = item->follows_gap && shown == SIDE_B};
    bool is_gone = shown == SIDE_A && annotator->function->functions[SIDE_B];

    for (enum side side = SIDE_A; side < SIDES; side++)
        if (pairing.items[side] != UNPAIRED) {
            const struct listed *own = &annotator->listings[side].items[pairing.items[side]];

            row.sides[side] =
                (struct annotated_costs){copy_cost(annotation, own->self),
                                         copy_cost(annotation, own->inclusive), own->calls};
        }
    if (annotation->kind == ANNOTATION_SOURCE) {
        bool is_elsewhere = strcmp(item->file ?: "", annotation->file ?: "") != 0 && !is_gone;
        const char *text = annotator->texts[shown][pairing.items[shown]];

        row.label = is_elsewhere ? xstrdup(row.place)
                                 : xasprintf("%s%u", is_gone ? "was " : "", item->line);
        row.text = expand_tabs(!item->line                                    ? "(no line)"
                               : !text || (is_gone && !annotator->texts_tell) ? ""
                                                                              : text);
    } else {
        row.label = item->address ? xasprintf("%s%" PRIx64, is_gone ? "was " : "", item->address)
                                  : xstrdup("");
        row.text = xstrdup(item->text);
    }
    VECTOR_PUSH(&annotation->rows, row);
}

/* Adds the lines from `first` up to `end`, which did not run. */
static void add_context(struct annotator *annotator, const struct source *source, unsigned first,
                        unsigned end, bool follows_gap)
{
    for (unsigned line = first; line < end && source_line_text(source, line); line++)
        VECTOR_PUSH(&annotator->annotation.rows,
                    (struct annotated_row){.label = xasprintf("%u", line),
                                           .text = expand_tabs(source_line_text(source, line)),
                                           .place = xstrdup(""),
                                           .follows_gap = follows_gap && line == first});
}

static void add_context_between(struct annotator *annotator, const struct source *source,
                                unsigned first, unsigned end, bool is_start)
{
    if (end <= first + 2 * CONTEXT_LINES + 1) {
        add_context(annotator, source, first, end, false);
        return;
    }
    add_context(annotator, source, first, first + (is_start ? 1 : CONTEXT_LINES), false);
    add_context(annotator, source, end - CONTEXT_LINES, end, true);
}

static void add_source_rows(struct annotator *annotator, const pairings *pairs, enum side shown)
{
    const struct profile_function *function = annotator->function->functions[shown];
    const struct source *source = source_of(annotator, shown, function->file);
    unsigned next_line = function->line;

    for (size_t i = 0; i < pairs->count; i++) {
        size_t index = pairs->items[i].items[shown];
        const struct listed *item =
            index == UNPAIRED ? NULL : &annotator->listings[shown].items[index];
        bool is_here = item && item->line && strcmp(item->file ?: "", function->file ?: "") == 0;

        if (is_here && next_line)
            add_context_between(annotator, source, next_line, item->line,
                                next_line == function->line);
        add_row(annotator, pairs->items[i]);
        if (is_here)
            next_line = MAX(next_line, item->line + 1);
    }
}

static void start_annotation(struct annotator *annotator, enum annotation_kind kind,
                             enum side shown)
{
    const struct annotated_function *function = annotator->function;
    const struct profile *profile = function->profiles[SIDE_B];
    const char *file = function->functions[shown]->file;
    size_t count = profile->result.events.count;

    annotator->annotation = (struct annotation){
        .kind = kind,
        .function = xstrdup(function->name),
        .file = file ? xstrdup(file) : NULL,
        .compares = function->profiles[SIDE_A],
        .has_calls = profile->has_calls,
        .event_count = count,
        .events = xcalloc(count, sizeof(const char *)),
        .totals = xcalloc(count, sizeof(uint64_t)),
    };
    for (size_t i = 0; i < count; i++) {
        annotator->annotation.events[i] = costs_keep_name(profile->result.events.items[i].name);
        annotator->annotation.totals[i] = profile_total(profile, i);
    }
}

struct annotation annotation_create(enum annotation_kind kind,
                                    const struct annotated_function *function)
{
    struct annotator annotator = {.function = function};
    enum side shown = function->functions[SIDE_B] ? SIDE_B : SIDE_A;

    start_annotation(&annotator, kind, shown);
    if (kind == ANNOTATION_SOURCE && !annotator.annotation.file)
        return annotator.annotation;
    for (enum side side = SIDE_A; side < SIDES; side++)
        if (function->functions[side])
            annotator.listings[side] =
                listing_create(kind, function->profiles[side], function->functions[side]);
    if (kind == ANNOTATION_SOURCE)
        read_texts(&annotator);

    pairings pairs = alignment_find(annotator.listings[SIDE_A].count,
                                    annotator.listings[SIDE_B].count, likeness, &annotator);

    if (kind == ANNOTATION_SOURCE)
        add_source_rows(&annotator, &pairs, shown);
    for (size_t i = 0; kind != ANNOTATION_SOURCE && i < pairs.count; i++)
        add_row(&annotator, pairs.items[i]);
    for (enum side side = SIDE_A; side < SIDES; side++) {
        listing_free(&annotator.listings[side]);
        free(annotator.texts[side]);
    }
    free(pairs.items);
    return annotator.annotation;
}

static bool names(const char *pattern, const struct profile_function *function)
{
    return pattern && function &&
           (strcmp(pattern, function->name) == 0 || name_matches(pattern, function->symbol) ||
            (function->import && name_matches(pattern, function->import)));
}

bool annotation_wishes_name(const struct annotation_wishes *wishes,
                            const struct profile_function *function)
{
    return names(wishes->callers, function) || names(wishes->source, function) ||
           names(wishes->assembly, function);
}

static bool names_either(const char *pattern, const struct annotated_function *function)
{
    return names(pattern, function->functions[SIDE_A]) ||
           names(pattern, function->functions[SIDE_B]);
}

void annotations_add_wished(annotation_list *list, const struct annotation_wishes *wishes,
                            const struct annotated_function *function)
{
    bool has_lines = (function->functions[SIDE_B] ?: function->functions[SIDE_A])->file;
    bool wants_source = names_either(wishes->source, function);
    bool wants_calls = names_either(wishes->callers, function);
    const bool is_wished[] = {
        [ANNOTATION_CALLERS] = wants_calls,
        [ANNOTATION_CALLEES] = wants_calls,
        [ANNOTATION_SOURCE] = wants_source && has_lines,
        [ANNOTATION_ASSEMBLY] =
            names_either(wishes->assembly, function) || (wants_source && !has_lines),
    };

    for (enum annotation_kind kind = 0; kind < ANNOTATION_KINDS; kind++) {
        if (!is_wished[kind])
            continue;

        struct annotation annotation = annotation_create(kind, function);

        annotation.is_asked = true;
        if (kind == ANNOTATION_ASSEMBLY && !annotation.rows.count)
            annotation.note = "Its machine code is not at hand.";
        else if (kind == ANNOTATION_ASSEMBLY && wants_source && !has_lines)
            annotation.note = "It has no source lines; build it with -g.";
        VECTOR_PUSH(list, annotation);
    }
}

static bool names_any(const char *pattern, const struct profile *profile)
{
    for (size_t i = 0; profile && i < profile->functions.count; i++)
        if (names(pattern, &profile->functions.items[i]))
            return true;
    return false;
}

const char *annotation_unmet_wish(const struct annotation_wishes *wishes,
                                  struct profile *const profiles[SIDES])
{
    const char *const patterns[] = {wishes->callers, wishes->source, wishes->assembly};

    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (patterns[i] && !names_any(patterns[i], profiles[SIDE_A]) &&
            !names_any(patterns[i], profiles[SIDE_B]))
            return patterns[i];
    return NULL;
}

size_t annotation_event(const struct annotation *annotation, const char *name)
{
    for (size_t i = 0; name && i < annotation->event_count; i++)
        if (strcmp(annotation->events[i], name) == 0)
            return i;
    return 0;
}

void annotation_free(struct annotation *annotation)
{
    for (size_t i = 0; i < annotation->rows.count; i++) {
        struct annotated_row *row = &annotation->rows.items[i];

        for (enum side side = SIDE_A; side < SIDES; side++) {
            free(row->sides[side].self);
            free(row->sides[side].inclusive);
        }
        free(row->label);
        free(row->text);
        free(row->place);
    }
    free(annotation->rows.items);
    free(annotation->function);
    free(annotation->file);
    free(annotation->events);
    free(annotation->totals);
}

void annotations_free(annotation_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        annotation_free(&list->items[i]);
    free(list->items);
    *list = (annotation_list){0};
}
