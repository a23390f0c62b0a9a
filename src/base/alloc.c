#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *allocated(void *memory)
{
    if (!memory)
        die("out of memory");
    return memory;
}

void *xcalloc(size_t count, size_t size)
{
    return allocated(calloc(count ? count : 1, size));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
    return allocated(reallocarray(old, count ? count : 1, size));
}

char *xstrdup(const char *text)
{
    return allocated(strdup(text));
}

char *xasprintf(const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return allocated(length < 0 ? NULL : text);
}
