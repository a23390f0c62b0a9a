#include "base/terminal.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/macros.h"

#define ERASE_LINE "\r\033[K"
/* Saves the cursor, moves to column %d, erases from there, writes, and restores the cursor. */
#define AT_COLUMN(text) "\0337\033[%dG\033[K" text "\0338"

static bool colour_is_forced, forced_colour;
static bool progress_is_drawn;
static int aside_column; /* 0 unless drawn */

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

static int terminal_columns(void)
{
    struct winsize size = {0};

    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    return size.ws_col ? size.ws_col : 80;
}

static void draw_progress(bool aside, const char *format, va_list arguments)
{
    if (!progress_is_visible())
        return;

    char line[1024];
    int columns = terminal_columns();

    vsnprintf(line, sizeof line, format, arguments);

    int length = bytes_that_fit(line, columns - 1);

    if (aside) {
        aside_column = MAX(1, columns - length);
        dprintf(STDERR_FILENO, AT_COLUMN("%.*s"), aside_column, length, line);
    } else {
        dprintf(STDERR_FILENO, ERASE_LINE "%.*s\r", length, line);
        progress_is_drawn = true;
    }
}

void progress_show(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    draw_progress(false, format, arguments);
    va_end(arguments);
}

void progress_show_aside(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    draw_progress(true, format, arguments);
    va_end(arguments);
}

void progress_clear(void)
{
    if (progress_is_drawn)
        dprintf(STDERR_FILENO, ERASE_LINE);
    if (aside_column)
        dprintf(STDERR_FILENO, AT_COLUMN(""), aside_column);
    progress_is_drawn = false;
    aside_column = 0;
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
