#include "base/parse.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/macros.h"

/* Gives the text after the digits, or null if there are none or too many. */
static const char *read_digits(const char *text, uint64_t *number)
{
    if (!isdigit((unsigned char)*text))
        return NULL;
    for (*number = 0; isdigit((unsigned char)*text); text++) {
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, *text - '0', number))
            return NULL;
        if ((text[1] == '_' || text[1] == ',') && strspn(text + 2, "0123456789") == 3)
            text++;
    }
    return text;
}

/* Gives the text after a finite number that is not negative, or null. */
static const char *read_decimal(const char *text, double *number)
{
    char *end = NULL;

    if (!isdigit((unsigned char)text[*text == '.']) || strpbrk(text, "xX"))
        return NULL;
    *number = strtod(text, &end);
    return __builtin_isfinite(*number) ? end + strspn(end, " ") : NULL;
}

static bool scale(uint64_t *number, uint64_t base, uint64_t power)
{
    for (; power > 0 && *number; power--)
        if (__builtin_mul_overflow(*number, base, number))
            return false;
    return true;
}

/* 1 for k, 2 for M and so on; otherwise 0. */
static uint64_t prefix_power(char letter)
{
    static const char prefixes[] = "KMGT";
    const char *found = letter ? strchr(prefixes, toupper((unsigned char)letter)) : NULL;

    return found ? (uint64_t)(found - prefixes) + 1 : 0;
}

/* The power of ten that "M" or "e6" stands for. */
static bool read_exponent(const char *text, uint64_t *exponent)
{
    if (*text == 'e')
        return (text = read_digits(text + 1, exponent)) && !*text;
    *exponent = 3 * prefix_power(*text);
    return *exponent && !text[1];
}

bool parse_count(const char *text, uint64_t *count)
{
    const char *rest = read_digits(text, count);

    if (!rest || !*rest)
        return rest != NULL;

    size_t decimals = *rest == '.' ? strspn(++rest, "0123456789") : 0;
    uint64_t exponent = 0, fraction = decimals ? strtoull(rest, NULL, 10) : 0;

    return read_exponent(rest + decimals, &exponent) && decimals <= MIN(exponent, 18) &&
           scale(count, 10, exponent) && scale(&fraction, 10, exponent - decimals) &&
           !__builtin_add_overflow(*count, fraction, count);
}

uint64_t option_count(const char *option, const char *text, uint64_t least, uint64_t most)
{
    uint64_t count = 0;

    if (!parse_count(text, &count))
        die("%s needs a whole number, not '%s'", option, text);
    if (count < least)
        die("%s must be at least %" PRIu64 ", not %s", option, least, text);
    if (count > most)
        die("%s must be at most %" PRIu64 ", not %s", option, most, text);
    return count;
}

bool parse_bytes(const char *text, uint64_t *bytes)
{
    const char *rest = read_digits(text, bytes);

    if (!rest)
        return false;

    uint64_t power = prefix_power(*rest);

    rest += power > 0;
    if (*rest && strcmp(rest, "B") != 0 && !(power && strcmp(rest, "iB") == 0))
        return false;
    return scale(bytes, KIB, power);
}

uint64_t option_bytes(const char *option, const char *text)
{
    uint64_t bytes = 0;

    if (!parse_bytes(text, &bytes))
        die("%s needs a size such as 4096, 32K or 8M, not '%s'", option, text);
    return bytes;
}

bool parse_duration(const char *text, int64_t bare_unit_ns, int64_t *duration_ns)
{
    const struct {
        const char *name;
        int64_t ns;
    } units[] = {
        {"", bare_unit_ns},          {"ns", 1},
        {"us", NS_PER_US},           {"ms", NS_PER_MS},
        {"s", NS_PER_SECOND},        {"m", 60 * NS_PER_SECOND},
        {"min", 60 * NS_PER_SECOND}, {"h", 3600 * NS_PER_SECOND},
    };
    double number = 0;
    const char *unit = read_decimal(text, &number);

    for (size_t i = 0; unit && i < COUNT_OF(units); i++) {
        double ns = number * (double)units[i].ns + 0.5;

        if (strcmp(unit, units[i].name) == 0 && ns < 0x1p62) {
            *duration_ns = (int64_t)ns;
            return true;
        }
    }
    return false;
}

int64_t option_duration_ns(const char *option, const char *text, int64_t bare_unit_ns)
{
    int64_t duration_ns = 0;

    if (!parse_duration(text, bare_unit_ns, &duration_ns))
        die("%s needs a time such as 500ms, 30s or 5m, not '%s'", option, text);
    return duration_ns;
}

bool parse_percent(const char *text, double *percent)
{
    const char *rest = read_decimal(text, percent);

    return rest && (!*rest || strcmp(rest, "%") == 0);
}

double option_percent(const char *option, const char *text)
{
    double percent = 0;

    if (!parse_percent(text, &percent))
        die("%s needs a percentage such as 1 or 0.5%%, not '%s'", option, text);
    return percent;
}

int option_choice(const char *option, const char *text, const char *const *choices)
{
    char list[512] = "";

    for (int i = 0; choices[i]; i++) {
        size_t used = strlen(list);
        const char *separator = choices[i + 1] ? ", " : " or ";

        if (strcmp(text, choices[i]) == 0)
            return i;
        snprintf(list + used, sizeof list - used, "%s%s", i ? separator : "", choices[i]);
    }
    die("%s takes %s, not '%s'", option, list, text);
}
