#include "report/medium/phrase.h"

#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "base/terminal.h"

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

const char *event_phrase(const char *name)
{
    return strcmp(name, "duration_time") == 0 ? "time (ns)" : name;
}

struct phrase change_phrase(uint64_t before, uint64_t after)
{
    struct phrase phrase = {""};

    if (before != after)
        PHRASE(phrase, "%c%s", after > before ? '+' : '-',
               group_digits(DISTANCE(before, after)).text);
    return phrase;
}

struct phrase calls_phrase(uint64_t before, uint64_t after)
{
    struct phrase phrase = {""};

    if (before != after)
        PHRASE(phrase, "%s → %s", group_digits(before).text, group_digits(after).text);
    else if (after)
        PHRASE(phrase, "%s", group_digits(after).text);
    return phrase;
}
