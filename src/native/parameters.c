#include "native/parameters.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

#define DIGITS "0123456789"

enum {
    MAX_COMBINATIONS = 100000,
    MAX_DECIMALS = 9,
    MAX_WHOLE_DIGITS = 18,
};

static void add_parameter(parameter_list *parameters, struct parameter parameter)
{
    for (size_t i = 0; i < parameters->count; i++)
        if (strcmp(parameters->items[i].name, parameter.name) == 0)
            die("the parameter '%s' is given twice", parameter.name);
    VECTOR_PUSH(parameters, parameter);
    if (parameters_combinations(parameters) > MAX_COMBINATIONS)
        die("the parameters make more than %d combinations", MAX_COMBINATIONS);
}

void parameters_add_list(parameter_list *parameters, const char *name, const char *values)
{
    struct parameter parameter = {.name = name};

    do {
        char *value = xstrdup(values), *end = value;

        for (; *values && *values != ','; values++) {
            values += values[0] == '\\' && (values[1] == ',' || values[1] == '\\');
            *end++ = *values;
        }
        *end = '\0';
        VECTOR_PUSH(&parameter.values, value);
    } while (*values++);
    add_parameter(parameters, parameter);
}

/* In units of the last possible decimal, so that steps add up exactly. */
struct decimal {
    __int128 billionths;
    int decimals;
};

static struct decimal parse_decimal(const char *text)
{
    const char *digits = text + (*text == '-' || *text == '+');
    size_t whole = strspn(digits, DIGITS);
    const char *fraction = digits + whole + (digits[whole] == '.');
    struct decimal number = {.decimals = (int)strspn(fraction, DIGITS)};

    if (whole + number.decimals == 0 || fraction[number.decimals] || whole > MAX_WHOLE_DIGITS ||
        number.decimals > MAX_DECIMALS)
        die("--parameter-scan needs decimal numbers, such as 8 or 0.25, not '%s'", text);
    number.billionths = whole ? strtoll(digits, NULL, 10) : 0;
    for (int i = 0; i < MAX_DECIMALS; i++)
        number.billionths = number.billionths * 10 + (i < number.decimals ? fraction[i] - '0' : 0);
    if (*text == '-')
        number.billionths = -number.billionths;
    return number;
}

static char *format_decimal(struct decimal number)
{
    __int128 size = number.billionths < 0 ? -number.billionths : number.billionths;
    char *text = xasprintf("%s%lld.%09lld", number.billionths < 0 ? "-" : "",
                           (long long)(size / NS_PER_SECOND), (long long)(size % NS_PER_SECOND));

    strchr(text, '.')[number.decimals ? number.decimals + 1 : 0] = '\0';
    return text;
}

void parameters_add_scan(parameter_list *parameters, const char *name, const char *min,
                         const char *max, const char *step)
{
    struct decimal value = parse_decimal(min), last = parse_decimal(max);
    struct decimal stride = parse_decimal(step ? step : "1");
    struct parameter parameter = {.name = name};

    if (!step && (value.decimals || last.decimals))
        die("a scan from %s to %s needs --parameter-step-size", min, max);
    if (stride.billionths <= 0)
        die("--parameter-step-size must be above 0");
    if (value.billionths > last.billionths)
        die("the scan from %s to %s is empty", min, max);
    while (value.billionths <= last.billionths && parameter.values.count <= MAX_COMBINATIONS) {
        VECTOR_PUSH(&parameter.values, format_decimal(value));
        value.billionths += stride.billionths;
        value.decimals = MAX(value.decimals, stride.decimals);
    }
    add_parameter(parameters, parameter);
}

size_t parameters_combinations(const parameter_list *parameters)
{
    size_t combinations = 1;

    for (size_t i = 0; i < parameters->count; i++)
        combinations *= parameters->items[i].values.count;
    return combinations;
}

const char *parameters_value(const parameter_list *parameters, size_t combination, size_t which)
{
    for (size_t i = 0; i < which; i++)
        combination /= parameters->items[i].values.count;

    const struct parameter *parameter = &parameters->items[which];

    return parameter->values.items[combination % parameter->values.count];
}

static bool starts_with_placeholder(const char *text, const char *name)
{
    size_t length = strlen(name);

    return text[0] == '{' && strncmp(text + 1, name, length) == 0 && text[length + 1] == '}';
}

char *parameters_substitute(const parameter_list *parameters, size_t combination, const char *text)
{
    VECTOR(char) replaced = {0};

    while (*text) {
        size_t which = 0;

        while (which < parameters->count &&
               !starts_with_placeholder(text, parameters->items[which].name))
            which++;
        if (which == parameters->count) {
            VECTOR_PUSH(&replaced, *text++);
            continue;
        }
        for (const char *value = parameters_value(parameters, combination, which); *value; value++)
            VECTOR_PUSH(&replaced, *value);
        text += strlen(parameters->items[which].name) + 2;
    }
    VECTOR_PUSH(&replaced, '\0');
    return replaced.items;
}

void parameters_free(parameter_list *parameters)
{
    for (size_t i = 0; i < parameters->count; i++) {
        for (size_t value = 0; value < parameters->items[i].values.count; value++)
            free(parameters->items[i].values.items[value]);
        free(parameters->items[i].values.items);
    }
    free(parameters->items);
}
