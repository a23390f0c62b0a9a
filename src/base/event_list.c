#include "base/event_list.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define MODIFIERS "ukhGHIDepPSW"

/* The length of the name at `text`. The commas of "pmu/a=1,b=2/" are part of it. */
static size_t name_length(const char *text)
{
    bool in_terms = false;
    size_t length = 0;

    for (; text[length] && (in_terms || !strchr(",{}", text[length])); length++)
        in_terms ^= text[length] == '/';
    return length;
}

const char *event_modifiers(const char *name)
{
    const char *slash = strrchr(name, '/'), *mark = slash ? slash : strrchr(name, ':');

    return mark && mark[1] && !mark[1 + strspn(mark + 1, MODIFIERS)] ? mark + 1 : NULL;
}

/* Reads "a" or "{a,b}:u", and gives what follows. */
static const char *split_item(event_list *names, const char *text, const char *list)
{
    text += strspn(text, " ");

    size_t first = names->count;
    unsigned group = *text == '{' ? (unsigned)first + 1 : 0;

    do {
        text += group != 0;
        text += strspn(text, " ");

        size_t length = name_length(text);

        if (length == 0)
            die("an event's name is missing in '%s'", list);
        VECTOR_PUSH(names, (struct listed_event){xasprintf("%.*s", (int)length, text), group});
        text += length;
    } while (group && *text == ',');
    if (!group)
        return text;
    if (*text++ != '}')
        die("a group of events is not closed in '%s'", list);
    if (*text != ':')
        return text;

    int length = (int)strspn(++text, MODIFIERS);

    for (size_t i = first; i < names->count; i++) {
        char *name = names->items[i].text;
        bool has_mark = event_modifiers(name) || strchr(name, '/');

        names->items[i].text = xasprintf("%s%s%.*s", name, has_mark ? "" : ":", length, text);
        free(name);
    }
    return text + length;
}

event_list event_list_split(const char *list)
{
    event_list names = {0};
    const char *text = split_item(&names, list, list);

    while (*text == ',')
        text = split_item(&names, text + 1, list);
    if (*text)
        die("unexpected '%s' in the events '%s'", text, list);
    return names;
}

char *event_label(const char *name)
{
    const char *term = strstr(name, "/name=") ?: strstr(name, ",name=");
    const char *value = term && strchr(name, '/') ? term + strlen("/name=") : "";

    value += *value == '\'';
    return strcspn(value, "',/") ? xasprintf("%.*s", (int)strcspn(value, "',/"), value)
                                 : xstrdup(name);
}

static char *join_modifiers(char *name)
{
    for (const char *last; (last = event_modifiers(name));) {
        char *mark = name + (last - name) - 1;

        *mark = '\0';

        bool has_more = event_modifiers(name);

        *mark = ':';
        if (!has_more)
            break;
        memmove(mark, last, strlen(last) + 1);
    }
    return name;
}

char *event_without_terms(const char *name)
{
    if (!strchr(name, '/'))
        return join_modifiers(xstrdup(name));

    char *copy = xstrdup(name), *rest = copy, *plain = NULL;
    const char *event = strsep(&rest, "/");
    char *terms = strsep(&rest, "/");
    bool is_plain = rest && !rest[strspn(rest, MODIFIERS)];

    event = strcmp(event, "cpu") == 0 ? NULL : event;
    for (const char *term; (term = strsep(&terms, ","));) {
        if (!event && !strchr(term, '='))
            event = term;
        else if (*term && strncmp(term, "name=", 5) != 0 && strncmp(term, "period=", 7) != 0)
            is_plain = false;
    }
    plain = is_plain && event && *event ? xasprintf("%s%s%s", event, *rest ? ":" : "", rest)
                                        : xstrdup(name);
    free(copy);
    return plain;
}
