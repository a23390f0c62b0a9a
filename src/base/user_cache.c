#include "base/user_cache.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/path.h"

/* CI often keeps the cache inside the checkout, where git must neither show it nor copy it. */
static void hide_from_git(const char *directory)
{
    char *path = xasprintf("%s/.gitignore", directory);
    FILE *file = fopen(path, "wxe");

    if (file) {
        fputs("*\n", file);
        fclose(file);
    }
    free(path);
}

char *user_cache_directory(const char *name)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    bool is_set = cache && *cache == '/';

    if (!is_set && !(home && *home == '/'))
        die("there is no place for scratch copies; set HOME or XDG_CACHE_HOME");

    char *path = xasprintf("%s%s/steady/%s", is_set ? cache : home, is_set ? "" : "/.cache", name);

    path_make_directories(path);
    hide_from_git(path);
    return path;
}
