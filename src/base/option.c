#include "base/option.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/macros.h"
#include "base/parse.h"

void option_set_switch(const struct option_use *use)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};

    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(use->value ?: "true", words[i]) == 0) {
            *(bool *)use->target = i % 2;
            return;
        }
    }
    die("%s takes true or false, not '%s'", use->row->name, use->value);
}

void option_set_text(const struct option_use *use)
{
    *(const char **)use->target = use->value;
}

void option_set_count(const struct option_use *use)
{
    *(uint64_t *)use->target =
        option_count(use->name, use->value, use->row->least, use->row->most ?: INT64_MAX);
}

void option_add_text(const struct option_use *use)
{
    text_list *list = use->target;

    VECTOR_PUSH(list, use->value);
}

void option_set_shell(const struct option_use *use)
{
    if (use->value && *use->value == '-')
        die("-S needs the name of a shell; perf's -S is --sync here");
    *(const char **)use->target = use->value ?: "none";
}

void option_ignore(const struct option_use *use)
{
    (void)use;
}

void option_set_share(const struct option_use *use)
{
    *(double *)use->target = option_percent(use->name, use->value) / 100;
}

void option_join(const struct option_use *use)
{
    char **text = use->target, *earlier = *text;

    *text = earlier ? xasprintf("%s,%s", earlier, use->value) : xstrdup(use->value);
    free(earlier);
}

bool option_is_named(const struct option_row *row, const char *name)
{
    return (row->name && strcmp(row->name, name) == 0) ||
           (row->alias && strcmp(row->alias, name) == 0);
}

void option_apply(const struct option_group *group, struct option_use use, void *options)
{
    char *name =
        use.row->name ? xasprintf("--%s", use.row->name) : xasprintf("-%c", use.row->letter);

    use.name = use.name ?: name;
    use.target = (char *)options + group->offset + use.row->offset;
    use.row->apply(&use);
    free(name);
}
