#include "exact/paths.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "base/output_file.h"

static VECTOR(char *) hidden_files;

/* As `realpath`, but the last name need not exist. */
static char *canonical(const char *path)
{
    char *real = realpath(path, NULL);

    if (real || errno != ENOENT || !*path)
        return real;

    char *copies[] = {xstrdup(path), xstrdup(path)},
         *directory = realpath(dirname(copies[0]), NULL);

    if (directory)
        real = xasprintf("%s/%s", directory[1] ? directory : "", basename(copies[1]));
    free(directory);
    free(copies[0]);
    free(copies[1]);
    return real;
}

void exact_hide_file(const char *path)
{
    char *real = canonical(path);

    if (real)
        VECTOR_PUSH(&hidden_files, real);
}

static bool add_path(char list[ENGINE_PATH_LIST_BYTES], const char *path)
{
    char *end = list;

    while (*end)
        end += strlen(end) + 1;
    if (end - list + strlen(path) + 2 > ENGINE_PATH_LIST_BYTES)
        return false;
    strcpy(end, path);
    return true;
}

static void hide_output(const char *path, void *settings)
{
    char *real = canonical(path);

    if (real)
        add_path(((struct engine_settings *)settings)->hidden_files, real);
    free(real);
}

static char *add_real_tree(const char *directory, const char *typed,
                           struct engine_settings *settings)
{
    char *path = directory && *typed && *typed != '/' ? xasprintf("%s/%s", directory, typed)
                                                      : xstrdup(typed);
    char *real = canonical(path), *problem = NULL;

    if (!real)
        problem =
            xasprintf("--write: cannot find the directory of '%s': %s", typed, strerror(errno));
    else if (!add_path(settings->real_trees, real))
        problem = xstrdup("--write: the paths are too many; give a directory above them");
    free(real);
    free(path);
    return problem;
}

char *exact_paths_to_settings(const struct exact_job *job, struct engine_settings *settings)
{
    char *problem = NULL;

    if (!getenv("TMPDIR") || !realpath(getenv("TMPDIR"), settings->temporary_directory))
        settings->temporary_directory[0] = '\0';
    for (size_t i = 0; i < hidden_files.count; i++)
        add_path(settings->hidden_files, hidden_files.items[i]);
    output_files_visit(hide_output, settings);
    for (size_t i = 0; !problem && i < job->options.real_trees.count; i++)
        problem = add_real_tree(job->directory, job->options.real_trees.items[i], settings);
    return problem;
}
