#include "result/json_text.h"

#include <stdlib.h>

#include "base/alloc.h"

json_t *json_text(const char *bytes)
{
    json_t *text = json_string(bytes);

    if (text)
        return text;

    char *ascii = xstrdup(bytes);

    for (char *c = ascii; *c; c++)
        if (*c & 0x80)
            *c = '?';
    text = json_string(ascii);
    free(ascii);
    return text;
}

char *text_as_utf8(const char *bytes)
{
    json_t *text = json_text(bytes);
    char *copy = xstrdup(json_string_value(text));

    json_decref(text);
    return copy;
}

void json_set_member(json_t *object, const char *name, json_t *value)
{
    json_t *key = json_text(name);

    json_object_set_new(object, json_string_value(key), value);
    json_decref(key);
}
