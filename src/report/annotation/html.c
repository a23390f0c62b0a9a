/* Annotations as parts of a page. */
#include "report/page/html.h"

#include <string.h>

#include "base/fingerprint.h"
#include "report/annotation/annotation.h"

enum {
    MOST_ROWS = 500 /* of a view that nobody asked for, to bound the page */
};

uint64_t annotations_link(const annotation_list *list, const char *scope, const char *function)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i].function, function) == 0)
            return fingerprint_add_text(fingerprint_add_text(0, scope ?: ""), function);
    return 0;
}

static void write_view(FILE *stream, const struct annotation *annotation,
                       struct annotation_style style, bool is_open)
{
    static const char *const titles[] = {"callers", "callees", "source", "assembly"};
    struct medium medium = html_medium();

    style.most_rows = annotation->is_asked ? 0 : MOST_ROWS;
    fprintf(stream, "<details class=\"%s\"%s><summary>%s", titles[annotation->kind],
            is_open ? " open" : "", titles[annotation->kind]);
    if (annotation->kind == ANNOTATION_SOURCE) {
        fputs(": ", stream);
        html_put_text(stream, annotation->file);
    }
    fputs("</summary>\n", stream);
    annotation_outline_table(&(struct outline){stream, &medium}, annotation, style);
    fputs("</details>\n", stream);
}

/* The first function shows its source at once. */
static void write_function(FILE *stream, const annotation_list *list, size_t first,
                           struct annotation_style style)
{
    const char *function = list->items[first].function;

    fprintf(stream, "<section class=\"function\" id=\"" HTML_ID "\">\n<h3><code>",
            annotations_link(list, style.scope, function));
    html_put_text(stream, function);
    fputs("</code></h3>\n", stream);
    for (enum annotation_kind kind = 0; kind < ANNOTATION_KINDS; kind++)
        for (size_t i = first; i < list->count; i++) {
            const struct annotation *view = &list->items[i];

            if (view->kind == kind && view->rows.count && strcmp(view->function, function) == 0) {
                write_view(stream, view, style,
                           view->is_asked || (!first && kind == ANNOTATION_SOURCE));
                break;
            }
        }
    fputs("</section>\n", stream);
}

void annotations_write_html(FILE *stream, const annotation_list *list,
                            struct annotation_style style)
{
    style.linked = list;
    for (size_t i = 0; i < list->count; i++)
        if (!annotations_link(&(annotation_list){list->items, i, i}, NULL, list->items[i].function))
            write_function(stream, list, i, style);
}
