#include "compare/output_print.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/fingerprint.h"
#include "base/macros.h"

enum {
    WHOLE,
    SHAPE,
    FIRST_NUMBER,
    /* The last stands for all further numbers. */
    MOST_FIELDS = FIRST_NUMBER + 16,
    VARIES = -1,
};

struct fields {
    int64_t values[MOST_FIELDS];
    size_t count;
};

static struct fields parse(const char *print)
{
    struct fields fields = {.values = {VARIES, VARIES}};

    for (; *print && fields.count < MOST_FIELDS; print += *print == ' ') {
        fields.values[fields.count++] = *print == '*' ? VARIES : strtoll(print, NULL, 16);
        print += strcspn(print, " ");
    }
    return fields;
}

static bool is_in_word(unsigned char c)
{
    return isalnum(c) || c == '.' || c == ',' || c >= 0x80;
}

static struct fields measure(const struct captured *output)
{
    uint64_t hashes[MOST_FIELDS] = {[WHOLE] = output->fingerprint}, line = 0;
    struct fields fields = {.count = FIRST_NUMBER};
    const unsigned char *text = (const unsigned char *)output->tail;

    for (size_t at = 0, end; at < output->length; at = end) {
        bool is_number = isdigit(text[at]);

        for (end = at + 1; is_in_word(text[at]) && is_in_word(text[end]); end++)
            is_number |= isdigit(text[end]) != 0;
        if (is_number) {
            fields.count = MIN(fields.count + 1, MOST_FIELDS);
            hashes[fields.count - 1] =
                fingerprint_add(hashes[fields.count - 1], text + at, end - at);
        }
        if (text[at] == '\n') {
            hashes[SHAPE] += line;
            line = 0;
        } else if (!isspace(text[at])) {
            line = fingerprint_add(line, text + at, is_number ? 0 : end - at);
        }
    }
    hashes[SHAPE] += line;
    for (size_t i = 0; i < fields.count; i++)
        fields.values[i] = (int64_t)(hashes[i] & (i < FIRST_NUMBER ? UINT32_MAX : UINT16_MAX));
    return fields;
}

void output_print_add(char **print, const struct captured *output)
{
    struct fields fields = measure(output), known = *print ? parse(*print) : fields;
    char text[MOST_FIELDS * 9 + 1], *end = text;

    if (fields.values[SHAPE] != known.values[SHAPE])
        fields.count = FIRST_NUMBER;
    for (size_t i = 0; i < fields.count; i++)
        end += fields.values[i] == known.values[i] ? sprintf(end, "%x ", (unsigned)fields.values[i])
                                                   : sprintf(end, "* ");
    free(*print);
    *print = xasprintf("%.*s", (int)(end - text - 1), text);
}

enum output_match output_print_match(const char *a, const char *b)
{
    struct fields one = parse(a), other = parse(b);

    if (one.values[SHAPE] != other.values[SHAPE])
        return OUTPUT_DIFFERS;
    for (size_t i = 0; i < MIN(one.count, other.count); i++)
        if (one.values[i] != VARIES && other.values[i] != VARIES &&
            one.values[i] != other.values[i])
            return OUTPUT_DIFFERS;
    return one.values[SHAPE] == VARIES ? OUTPUT_VARIES : OUTPUT_SAME;
}
