#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MESSAGE_BYTES = 4096
};

static const char *current_place;

void error_set_place(const char *place)
{
    current_place = place;
}

static void print_message(const char *cause, const char *format, va_list arguments)
{
    char message[MESSAGE_BYTES];

    vsnprintf(message, sizeof message, format, arguments);
    dprintf(STDERR_FILENO, "steady: %s%s%s%s%s\n", current_place ? current_place : "",
            current_place ? ": " : "", message, cause ? ": " : "", cause ? cause : "");
}

#define PRINT_MESSAGE(cause, format)                                                               \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        print_message(cause, format, arguments);                                                   \
        va_end(arguments);                                                                         \
    } while (0)

void warn_user(const char *format, ...)
{
    PRINT_MESSAGE(NULL, format);
}

void die(const char *format, ...)
{
    PRINT_MESSAGE(NULL, format);
    exit(EXIT_CANNOT_MEASURE);
}

void die_errno(const char *format, ...)
{
    PRINT_MESSAGE(strerror(errno), format);
    exit(EXIT_CANNOT_MEASURE);
}

void die_with_status(int status, const char *format, ...)
{
    PRINT_MESSAGE(NULL, format);
    exit(status);
}

void check_failed(const char *file, int line, const char *format, ...)
{
    char place[MESSAGE_BYTES];

    snprintf(place, sizeof place, "this is a bug in steady (%s:%d)", basename(file), line);
    PRINT_MESSAGE(place, format);
    abort();
}
