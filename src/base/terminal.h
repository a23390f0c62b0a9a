/* Colour, a progress line, and numbers for people to read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

enum colour {
    COLOUR_RESET,
    COLOUR_BOLD,
    COLOUR_DIM,
    COLOUR_RED,
    COLOUR_GREEN,
    COLOUR_YELLOW,
    COLOUR_BLUE,
    COLOUR_MAGENTA,
    COLOUR_CYAN,
};

/* The escape sequence; empty unless `stream` is a terminal and NO_COLOR is unset or empty. */
const char *terminal_colour(FILE *stream, enum colour colour);

/* Overrides that choice for all streams. */
void terminal_force_colour(bool enabled);

/* Replaces the one progress line on stderr, cut to the terminal's width. Does nothing unless stderr
 * is a terminal with this process in the foreground. Clear it before printing anything else. */
void progress_show(const char *format, ...) PRINTF_LIKE(1);

/* The same for a terminal that a program is writing to: it keeps to the right edge, and leaves the
 * cursor where it was. */
void progress_show_aside(const char *format, ...) PRINTF_LIKE(1);
void progress_clear(void);
bool progress_is_visible(void);

/* Writes a name that came from outside, with control characters as '?'. */
void terminal_put_text(FILE *stream, const char *text);

/* "1,234,567" in any locale: `printf("%s", group_digits(count).text)`. */
struct grouped_digits {
    char text[28];
};
struct grouped_digits group_digits(uint64_t number);
