#include "engine/fs/portable.h"

#include "engine/fs/path.h"
#include "protocol/engine.h"

static const char alias[] = ENGINE_PORTABLE_DIRECTORY;

/* Set before any fork. Empty if there is no alias. */
static char directory[PATH_MAX];

void portable_init(const char *real_directory)
{
    /* The root has a fixed name already. */
    if (strcmp(real_directory, "/") != 0 && strlen(real_directory) < sizeof directory)
        strcpy(directory, real_directory);
}

/* The length of the whole names that `path` shares with the alias. */
static size_t alias_length(const char *path)
{
    size_t shared = 0;

    if (!directory[0])
        return 0;
    for (size_t i = 0;; i++) {
        if ((!alias[i] || alias[i] == '/') && (!path[i] || path[i] == '/'))
            shared = i;
        if (!alias[i] || alias[i] != path[i])
            return shared;
    }
}

bool portable_is_alias(const char *path)
{
    return alias_length(path) > 0;
}

bool portable_is_parent(const char *path)
{
    size_t length = alias_length(path);

    return length > 0 && !path[length] && alias[length];
}

bool portable_is_top(const char *path)
{
    return portable_is_parent(path) && !strchr(path + 1, '/');
}

bool portable_is_directory(const char *real)
{
    return directory[0] && strcmp(real, directory) == 0;
}

static const char *join(char *buffer, const char *start, size_t start_length, const char *rest)
{
    if (start_length + strlen(rest) >= PATH_CANONICAL_BYTES)
        return "";
    strcpy(mempcpy(buffer, start, start_length), rest);
    return buffer[0] ? buffer : "/";
}

const char *portable_real_path(const char *path, char *buffer)
{
    size_t shared = alias_length(path);

    if (!shared)
        return path;
    size_t length = strlen(directory);

    for (const char *left = alias + shared; *left; left++)
        if (*left == '/' && length > 0)
            length = (const char *)memrchr(directory, '/', length) - directory;
    return join(buffer, directory, length, path + shared);
}

const char *portable_shown_path(const char *real, char *buffer)
{
    const char *rest = directory[0] ? path_below(real, directory) : NULL;

    return rest ? join(buffer, alias, strlen(alias), rest) : real;
}
