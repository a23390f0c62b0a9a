#include "host/files.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FORMAT_PATH(path, format)                                                                  \
    char path[PATH_BYTES];                                                                         \
    do {                                                                                           \
        va_list arguments;                                                                         \
        int root_length = snprintf(path, sizeof path / 2, "%s", root());                           \
        va_start(arguments, format);                                                               \
        vsnprintf(path + root_length, sizeof path - root_length, format, arguments);               \
        va_end(arguments);                                                                         \
    } while (0)

enum {
    PATH_BYTES = 8192
};

/* A mock that is named but missing must never fall back to the real machine. */
static const char *root(void)
{
    const char *mock = getenv("STEADY_HOST_ROOT");

    if (mock && (mock[0] != '/' || strlen(mock) >= PATH_BYTES / 2 || access(mock, X_OK) != 0))
        die("STEADY_HOST_ROOT must be the absolute path of a directory, not '%s'", mock);
    return mock ? mock : "";
}

char *host_path(const char *path)
{
    return xasprintf("%s%s", root(), path);
}

bool host_exists(const char *format, ...)
{
    FORMAT_PATH(path, format);
    return access(path, F_OK) == 0;
}

static char *read_text(const char *real_path)
{
    FILE *stream = fopen(real_path, "re");
    char *text = NULL;
    size_t capacity = 0;

    if (!stream)
        return NULL;

    ssize_t length = getdelim(&text, &capacity, '\0', stream);
    int error = ferror(stream) ? errno : 0;

    fclose(stream);
    if (length <= 0 || error) {
        free(text);
        errno = error;
        return error ? NULL : xstrdup("");
    }
    if (text[length - 1] == '\n')
        text[length - 1] = '\0';
    return text;
}

char *host_read(const char *format, ...)
{
    FORMAT_PATH(path, format);
    return read_text(path);
}

long long host_read_number(long long otherwise, const char *format, ...)
{
    FORMAT_PATH(path, format);
    char *text = read_text(path), *end = text;
    long long number = text ? strtoll(text, &end, 10) : 0;
    bool found = end != text;

    free(text);
    return found ? number : otherwise;
}

char *host_read_setting(const char *path)
{
    char *text = host_read("%s", path), *choice = text ? strchr(text, '[') : NULL;

    if (!choice)
        return text;
    choice = xasprintf("%.*s", (int)strcspn(choice + 1, "]"), choice + 1);
    free(text);
    return choice;
}

bool host_setting_is(const char *path, const char *value)
{
    char *setting = host_read_setting(path);
    bool equal = setting && strcmp(setting, value) == 0;

    free(setting);
    return equal;
}

bool host_write(const char *path, const char *value)
{
    char *real_path = host_path(path), *line = xasprintf("%s\n", value);
    int fd = open(real_path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    bool written = fd >= 0 && write(fd, line, strlen(line)) >= 0;
    int error = errno;

    if (fd >= 0)
        close(fd);
    free(real_path);
    free(line);
    errno = error;
    return written;
}

char *host_field(const char *text, const char *key)
{
    size_t length = strlen(key);

    for (const char *line = text; line; line = strchr(line, '\n'), line = line ? line + 1 : NULL) {
        if (strncmp(line, key, length) != 0)
            continue;

        const char *value = line + length + strspn(line + length, " \t");
        bool has_colon = *value == ':';

        /* "model" must not match "model name :". */
        if (!has_colon && (value == line + length || value[strcspn(value, ":\n")] == ':'))
            continue;
        value += has_colon + strspn(value + has_colon, " \t");
        return xasprintf("%.*s", (int)strcspn(value, "\n"), value);
    }
    return NULL;
}

static int compare_paths(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

host_paths host_glob(const char *format, ...)
{
    FORMAT_PATH(pattern, format);
    size_t root_length = strlen(root());
    host_paths paths = {0};
    glob_t matches;

    if (glob(pattern, GLOB_NOSORT, NULL, &matches) == 0) {
        qsort(matches.gl_pathv, matches.gl_pathc, sizeof *matches.gl_pathv, compare_paths);
        for (size_t i = 0; i < matches.gl_pathc; i++)
            VECTOR_PUSH(&paths, xstrdup(matches.gl_pathv[i] + root_length));
    }
    globfree(&matches);
    return paths;
}

void host_paths_free(host_paths *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        free(paths->items[i]);
    free(paths->items);
    *paths = (host_paths){0};
}
