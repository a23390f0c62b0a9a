#include "harness/setup.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/command_line.h"

bool words_have(char *const *words, const char *pattern)
{
    for (; *words; words++)
        if (fnmatch(pattern, *words, FNM_EXTMATCH) == 0)
            return true;
    return false;
}

void setup_pass(struct harness_setup *setup, const char *arguments)
{
    fprintf(setup->arguments, " %s", arguments);
}

void setup_export(struct harness_setup *setup, const char *assignment)
{
    fprintf(setup->preamble, "export %s\n", assignment);
}

void setup_pass_text(struct harness_setup *setup, const char *flag, const char *value)
{
    char *quoted = shell_quote(value);

    fprintf(setup->arguments, " %s%s", flag, quoted);
    free(quoted);
}

void setup_add_file(struct harness_setup *setup, const char *name, const char *contents)
{
    char *quoted = shell_quote(contents);

    fprintf(setup->preamble, "printf %%s %s >$report/%s\n", quoted, name);
    free(quoted);
}

char *setup_escape(const char *name, const char *special)
{
    char *escaped = xcalloc(2 * strlen(name) + 1, 1), *end = escaped;

    for (; *name; name++) {
        if (strchr(special, *name))
            *end++ = '\\';
        *end++ = *name;
    }
    return escaped;
}

void setup_pass_pattern(struct harness_setup *setup, const char *flag, const char *name)
{
    char *escaped = setup_escape(name, REGEX_SPECIAL), *pattern = xasprintf("^%s$", escaped);

    setup_pass_text(setup, flag, pattern);
    free(pattern);
    free(escaped);
}
