#include "harness/figures.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/fingerprint.h"
#include "result/json_text.h"

char *figures_clean_name(const char *name)
{
    char *clean = text_as_utf8(name);

    for (char *c = clean; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = '?';
    return clean;
}

static struct figure *figure_named(struct figures *figures, const char *name)
{
    char *whole = xasprintf("%s%s", figures->prefix ?: "", name);
    char *clean = figures_clean_name(whole);
    uint32_t index = index_map_intern(&figures->names, fingerprint_add_text(0, clean), 0);

    if (index == figures->list.count)
        VECTOR_PUSH(&figures->list, (struct figure){.name = xstrdup(clean)});
    free(clean);
    free(whole);
    return &figures->list.items[index];
}

void figures_fail(struct figures *figures, const char *name, const char *reason)
{
    struct figure *figure = figure_named(figures, name);

    figure->failure = figure->failure ?: xstrdup(reason);
}

/* The mean, and not the median: two benchmarks may share a name, and either may change. */
void figures_add(struct figures *figures, const char *name, double ns, double allocations)
{
    if (!(ns >= 0) || isinf(ns)) {
        figures_fail(figures, name, "the harness reported no time for it");
        return;
    }

    struct figure *figure = figure_named(figures, name);
    double count = (double)++figure->repetitions;

    figure->ns += (ns - figure->ns) / count;
    figure->allocations += (allocations - figure->allocations) / count;
}

void figures_add_both(struct figures *figures, const char *name, double ns, double forecast_ns)
{
    figures_add(figures, name, isnan(forecast_ns) ? NAN : ns, NAN);

    struct figure *figure = figure_named(figures, name);

    if (!figure->failure)
        figure->forecast_ns += (forecast_ns - figure->forecast_ns) / (double)figure->repetitions;
}

void figures_free(struct figures *figures)
{
    for (size_t i = 0; i < figures->list.count; i++) {
        free(figures->list.items[i].name);
        free(figures->list.items[i].failure);
    }
    free(figures->list.items);
    index_map_free(&figures->names);
}

/* Google Benchmark writes NaN and Infinity, as for a ratio of zeroes, and JSON has neither. */
static char *without_infinities(const char *text, size_t length)
{
    static const char *const words[] = {": NaN", ": -NaN", ": Infinity", ": -Infinity"};
    char *copy = xasprintf("%.*s", (int)length, text);

    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        for (char *at = copy; (at = strstr(at, words[i])); at++)
            if (at > copy && at[-1] == '"') {
                memset(at + 2, ' ', strlen(words[i]) - 2);
                at[2] = '[';
                at[3] = ']';
            }
    return copy;
}

char *figures_read_json(const struct harness_report *report, struct figures *figures,
                        void (*read)(json_t *document, struct figures *figures, void *context),
                        void *context)
{
    char *text = without_infinities(report->text, report->length), *problem = NULL;
    const char *end = strchr(text, '\0');
    json_error_t error;

    for (const char *next = text; !problem && next[strspn(next, " \t\r\n")];
         next += error.position) {
        json_t *document =
            json_loadb(next, end - next, JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &error);

        if (document)
            read(document, figures, context);
        else
            problem = xasprintf("line %d: %s", error.line, error.text);
        json_decref(document);
    }
    free(text);
    return problem;
}

double member_number(const json_t *object, const char *key)
{
    const json_t *member = json_object_get(object, key);

    return json_is_number(member) ? json_number_value(member) : NAN;
}

const char *member_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key)) ?: "";
}
