#include "compare/search_paths.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/path.h"
#include "exact/environment.h"

static const struct search_path {
    const char *name, *separator;
    bool is_mostly_accidental;
} variables[] = {
    {"PATH", ":", true},        {"LD_PRELOAD", ":", true}, {"LD_LIBRARY_PATH", ":", false},
    {"PYTHONPATH", ":", false}, {"PERL5LIB", ":", false},  {"RUBYLIB", ":", false},
    {"GEM_PATH", ":", false},   {"NODE_PATH", ":", false}, {"CLASSPATH", ":", false},
    {"R_LIBS", ":", false},     {"LUA_PATH", ";", false},  {"LUA_CPATH", ";", false},
};

/* Keeps only entries within `kept`, unless that is null. Gives the value, allocated. */
static char *rewrite(const struct search_path *variable, const char *from, const char *to,
                     const char *kept)
{
    char *entries = xstrdup(getenv(variable->name)), *rest = entries, *value = NULL;
    const char *separator = "";
    size_t length = 0;
    FILE *stream = open_memstream(&value, &length);

    for (const char *entry; (entry = strsep(&rest, variable->separator));) {
        /* A bare name in LD_PRELOAD is no path, and an empty entry has a meaning of its own. */
        bool is_path = strchr(entry, '/') || (*entry && access(entry, F_OK) == 0);
        char *path = is_path ? path_resolve(".", entry) : xstrdup(entry);
        const char *within = is_path ? path_within(path, from) : NULL;

        if (!kept || (is_path && path_within(path, kept))) {
            fprintf(stream, "%s%s%s", separator, within ? to : "",
                    within
                        ?: *entry == '/' ? entry
                                         : path);
            separator = variable->separator;
        }
        free(path);
    }
    fclose(stream);
    free(entries);
    return value;
}

void search_paths_redirect(const char *from, const char *to)
{
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        char *value = getenv(variables[i].name) ? rewrite(&variables[i], from, to, NULL) : NULL;

        if (value)
            setenv(variables[i].name, value, true);
        free(value);
    }
}

static const char *find_value(const char *const *list, size_t count, const char *name)
{
    for (size_t i = 0; i < count && list[i]; i++)
        if (strncmp(list[i], name, strlen(name)) == 0 && list[i][strlen(name)] == '=')
            return list[i] + strlen(name) + 1;
    return NULL;
}

void search_paths_pass_on(struct exact_options *options, const char *directory, const char *project)
{
    char **usual = exact_environment(options, directory);

    for (size_t i = 0; options->portable && i < COUNT_OF(variables); i++) {
        const char *name = variables[i].name;

        if (!getenv(name) || find_value(options->variables.items, options->variables.count, name))
            continue;

        bool is_narrowed = variables[i].is_mostly_accidental;
        const char *rest = is_narrowed ? find_value((const char **)usual, SIZE_MAX, name) : NULL;
        char *value = rewrite(&variables[i], directory, ENGINE_PORTABLE_DIRECTORY,
                              is_narrowed ? project : NULL);

        if (*value && strcmp(directory, "/") != 0)
            VECTOR_PUSH(&options->variables,
                        xasprintf("%s=%s%s%s", name, value, rest ? ":" : "", rest ?: ""));
        free(value);
    }
    exact_environment_free(usual);
}
