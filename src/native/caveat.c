#include "native/caveat.h"

#include <stdarg.h>
#include <stdio.h>

void native_caveat(struct result *result, const char *kind, const char *format, ...)
{
    char text[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    result_add_caveat(result, kind, text);
}
