#include "base/installation.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

#define HELPER_DIRECTORY "/libexec/steady"

char *installation_helper_path(const char *name)
{
    char *directory = realpath("/proc/self/exe", NULL);

    if (!directory)
        die_errno("cannot find steady's own files through /proc/self/exe");
    *strrchr(directory, '/') = '\0';

    size_t length = strlen(directory), tail = strlen(HELPER_DIRECTORY);
    int is_helper = length >= tail && strcmp(directory + length - tail, HELPER_DIRECTORY) == 0;
    char *path = xasprintf("%s%s/%s", directory, is_helper ? "" : "/.." HELPER_DIRECTORY, name);

    free(directory);
    return path;
}
