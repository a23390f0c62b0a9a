#include "exact/environment.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"

typedef VECTOR(char *) variable_list;

/* Part of the model: a change moves every portable count. No home, so no user's settings. */
static const char *const portable_variables[] = {
    "HOME=/nonexistent",
    "LANG=C.UTF-8",
    "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "PYTHONDONTWRITEBYTECODE=1",
    "TZ=UTC0",
};

/* These tell how steady was started, and nothing about the work. */
static const char *const accidental_names[] = {"_", "OLDPWD", "SHLVL", "STEADY_DEBUG"};

/* Each is NAME or NAME=VALUE. */
static int compare_names(const char *left, const char *right)
{
    size_t left_length = strcspn(left, "="), right_length = strcspn(right, "=");
    int order = strncmp(left, right, MIN(left_length, right_length));

    return order ? order : (left_length > right_length) - (left_length < right_length);
}

static bool is_accidental(const char *variable)
{
    for (size_t i = 0; i < COUNT_OF(accidental_names); i++)
        if (compare_names(variable, accidental_names[i]) == 0)
            return true;
    return false;
}

/* Takes `variable`, and keeps the list sorted. */
static void set_variable(variable_list *list, char *variable)
{
    size_t low = 0, high = list->count;

    while (low < high) {
        size_t middle = (low + high) / 2;
        int order = compare_names(variable, list->items[middle]);

        if (order == 0) {
            free(list->items[middle]);
            list->items[middle] = variable;
            return;
        }
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    VECTOR_PUSH(list, NULL);
    memmove(list->items + low + 1, list->items + low, (list->count - 1 - low) * sizeof(char *));
    list->items[low] = variable;
}

static void inherit(variable_list *list, const char *directory)
{
    size_t count = 0;

    while (environ[count])
        count++;
    /* Backwards, since getenv finds the first of two variables with one name. */
    while (count--)
        if (!is_accidental(environ[count]))
            set_variable(list, xstrdup(environ[count]));

    char *path = directory && getenv("PWD") ? realpath(directory, NULL) : NULL;

    if (path)
        set_variable(list, xasprintf("PWD=%s", path));
    free(path);
}

char **exact_environment(const struct exact_options *options, const char *directory)
{
    variable_list list = {0};

    if (options->portable) {
        for (size_t i = 0; i < COUNT_OF(portable_variables); i++)
            set_variable(&list, xstrdup(portable_variables[i]));
    } else {
        inherit(&list, directory);
    }
    for (size_t i = 0; i < options->variables.count; i++) {
        const char *variable = options->variables.items[i];

        if (strchr(variable, '='))
            set_variable(&list, xstrdup(variable));
        else if (getenv(variable))
            set_variable(&list, xasprintf("%s=%s", variable, getenv(variable)));
    }
    VECTOR_PUSH(&list, NULL);
    return list.items;
}

void exact_environment_free(char **environment)
{
    for (char **variable = environment; *variable; variable++)
        free(*variable);
    free(environment);
}
