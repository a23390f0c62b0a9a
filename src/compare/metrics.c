#include "compare/metrics.h"

#include <ctype.h>
#include <math.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "base/fingerprint.h"

static void compile(regex_t *regex, const struct metric *metric)
{
    int error = regcomp(regex, metric->pattern, REG_EXTENDED | REG_NEWLINE);
    char reason[200];

    if (error && regerror(error, regex, reason, sizeof reason))
        die("the pattern of the metric '%s' is no regular expression: %s", metric->name, reason);
}

/* POSIX lacks \d, which everyone types. */
static char *with_digit_classes(const char *typed)
{
    char *pattern = xcalloc(3 * strlen(typed) + 1, 1), *end = pattern;

    for (bool in_class = false; *typed; typed++) {
        if (typed[0] == '\\' && typed[1] == 'd') {
            end = stpcpy(end, in_class ? "0-9" : "[0-9]");
            typed++;
            continue;
        }
        in_class = *typed == '[' || (in_class && *typed != ']');
        if (*typed == '\\' && typed[1] && !in_class)
            *end++ = *typed++;
        *end++ = *typed;
    }
    return pattern;
}

void metrics_add(metric_list *metrics, const char *text)
{
    int length = (int)strcspn(text, "=");
    size_t place = 0;
    regex_t regex;

    if (!length || !text[length] || !text[length + 1])
        die("a metric needs a name and a pattern, as in: metrics: {nodes: 'visited (\\d+)'}");

    struct metric metric = {xasprintf("%.*s", length, text), with_digit_classes(text + length + 1)};

    compile(&regex, &metric);
    regfree(&regex);
    while (place < metrics->count && strcmp(metrics->items[place].name, metric.name) != 0)
        place++;
    if (place == metrics->count)
        VECTOR_PUSH(metrics, metric);
    metrics->items[place] = metric;
}

void metrics_declare(const metric_list *metrics, const text_list *higher_is_better,
                     struct result *result)
{
    for (size_t i = 0; i < metrics->count; i++) {
        size_t index = result_add_event(result, metrics->items[i].name, "");
        struct result_event *event = &result->events.items[index];

        event->is_metric = true;
        for (size_t j = 0; j < higher_is_better->count; j++)
            event->higher_is_better |= strcmp(higher_is_better->items[j], event->name) == 0;
    }
}

/* Where the figure of the last match starts: at its first group, or else after it. Or null. */
static char *find_figure(const struct metric *metric, const struct captured *captured)
{
    regmatch_t parts[2];
    char *found = NULL;
    regex_t regex;

    compile(&regex, metric);
    for (regoff_t at = 0; (size_t)at < captured->length; at = parts[0].rm_eo + 1) {
        parts[0] = (regmatch_t){at, (regoff_t)captured->length};
        if (regexec(&regex, captured->tail, 2, parts, REG_STARTEND) != 0)
            break;
        found = captured->tail + (parts[1].rm_so < 0 ? parts[0].rm_eo : parts[1].rm_so);
    }
    regfree(&regex);
    return found ? found + strspn(found, " \t:=") : NULL;
}

/* Commas may group thousands. Gives the length, or 0 if it is no such number. */
static size_t read_figure(const char *text, double *figure)
{
    char digits[64] = "", *end = NULL;
    size_t length = 0, commas = 0;

    for (; length < sizeof digits - 1 && text[length] && strchr("0123456789.,eE+-", text[length]);
         length++) {
        if (text[length] != ',')
            digits[length - commas] = text[length];
        else if (!isdigit((unsigned char)text[length + 1]))
            break;
        else if (commas++, strspn(text + length + 1, "0123456789") != 3 || *digits == '0')
            return 0;
    }
    *figure = strtod(digits, &end);
    return *figure >= 0 && isfinite(*figure) && end > digits ? end - digits + commas : 0;
}

/* Figures that were blanked with NULs may still differ in length. */
static void close_gaps(struct captured *output)
{
    size_t kept = 0;

    for (size_t i = 0; i < output->length; i++)
        if (output->tail[i])
            output->tail[kept++] = output->tail[i];
    output->tail[kept] = '\0';
    output->length = kept;
    output->fingerprint = fingerprint_bulk(output->tail, kept);
}

char *metrics_take(const metric_list *metrics, struct captured *output, struct captured *errors,
                   struct result *result)
{
    VECTOR(char *) places = {0};
    char *problem = NULL;
    double figure = 0;

    for (size_t i = 0; !problem && i < metrics->count; i++) {
        const struct metric *metric = &metrics->items[i];
        char *in_output = find_figure(metric, output);
        const char *text = in_output ?: find_figure(metric, errors);

        if (!text)
            problem = xasprintf("the output has no match for the metric '%s': %s", metric->name,
                                metric->pattern);
        else if (!read_figure(text, &figure))
            problem = xasprintf("the metric '%s' needs a number such as 1,234.5 that is not "
                                "negative, and found '%.*s'",
                                metric->name, (int)strcspn(text, " \n"), text);
        else if (result)
            result->runs.items[result->runs.count - 1]
                .values[result->events.count - metrics->count + i] =
                (struct result_value){.state = VALUE_COUNTED, .figure = figure};
        if (in_output)
            VECTOR_PUSH(&places, in_output);
    }
    for (size_t i = 0; i < places.count; i++)
        memset(places.items[i], '\0', read_figure(places.items[i], &figure));
    if (places.count)
        close_gaps(output);
    free(places.items);
    return problem;
}
