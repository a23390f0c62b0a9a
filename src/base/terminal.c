#include "base/terminal.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

static bool colour_is_forced, forced_colour;
static bool progress_is_drawn;

static bool understands_escapes(int fd)
{
    const char *terminal = getenv("TERM");

    return isatty(fd) && !(terminal && strcmp(terminal, "dumb") == 0);
}

const char *terminal_colour(FILE *stream, enum colour colour)
{
    static const char *const sequences[] = {
        [COLOUR_RESET] = "\033[0m", [COLOUR_BOLD] = "\033[1m",     [COLOUR_DIM] = "\033[2m",
        [COLOUR_RED] = "\033[31m",  [COLOUR_GREEN] = "\033[32m",   [COLOUR_YELLOW] = "\033[33m",
        [COLOUR_BLUE] = "\033[34m", [COLOUR_MAGENTA] = "\033[35m", [COLOUR_CYAN] = "\033[36m",
    };
    const char *no_colour = getenv("NO_COLOR");
    bool enabled = colour_is_forced
                       ? forced_colour
                       : !(no_colour && *no_colour) && understands_escapes(fileno(stream));

    return enabled ? sequences[colour] : "";
}

void terminal_force_colour(bool enabled)
{
    colour_is_forced = true;
    forced_colour = enabled;
}

bool progress_is_visible(void)
{
    if (!understands_escapes(STDERR_FILENO))
        return false;

    pid_t foreground = tcgetpgrp(STDERR_FILENO);

    return foreground <= 0 || foreground == getpgrp();
}

/* The bytes of UTF-8 `text` that fit in `columns`. */
static int bytes_that_fit(const char *text, int columns)
{
    int length = 0;

    for (; text[length] && text[length] != '\n'; length++)
        if ((text[length] & 0xc0) != 0x80 && columns-- == 0)
            break;
    return length;
}

void progress_show(const char *format, ...)
{
    char line[1024];
    struct winsize size = {0};
    va_list arguments;

    if (!progress_is_visible())
        return;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    /* The cursor goes back to the start, so that a program's own output begins in column one. */
    dprintf(STDERR_FILENO, ERASE_LINE "%.*s\r",
            bytes_that_fit(line, (size.ws_col ? size.ws_col : 80) - 1), line);
    progress_is_drawn = true;
}

void progress_clear(void)
{
    if (progress_is_drawn)
        dprintf(STDERR_FILENO, ERASE_LINE);
    progress_is_drawn = false;
}

void terminal_put_text(FILE *stream, const char *text)
{
    for (; *text; text++)
        fputc((unsigned char)*text < ' ' || *text == 0x7f ? '?' : *text, stream);
}

struct grouped_digits group_digits(uint64_t number)
{
    struct grouped_digits grouped = {0};
    char digits[21], *end = grouped.text;
    int count = snprintf(digits, sizeof digits, "%" PRIu64, number);

    for (int i = 0; i < count; i++) {
        if (i > 0 && (count - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return grouped;
}
