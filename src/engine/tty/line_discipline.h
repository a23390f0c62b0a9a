/* A terminal's line discipline: editing, echo and output processing. It never blocks or signals. */
#pragma once

#include <asm/termbits.h>

#include "engine/io/packets.h"

/* Linux holds about this much in each direction, counting the buffers ahead of the discipline. */
#define TERMINAL_BUFFER_BYTES (20 * KIB)
#define TERMINAL_LINE_BYTES 4096

struct line_discipline {
    struct termios2 modes;
    struct packet_queue input; /* in canonical mode a line each, and an empty one for end of file */
    struct packet_queue output;
    char line[TERMINAL_LINE_BYTES]; /* being edited */
    size_t line_size;
    unsigned column;
    bool next_is_literal, stopped;
};

/* Those of a new terminal. A `struct termios` is the start of this. */
extern const struct termios2 terminal_default_modes;

/* Takes one typed byte. Returns the signal that it stands for, or 0. */
int discipline_type(struct line_discipline *discipline, unsigned char byte);

/* Takes what a program writes. */
void discipline_print(struct line_discipline *discipline, const char *text, size_t size);

/* Takes what a program reads: at most one line, in canonical mode. */
long discipline_read(struct line_discipline *discipline, struct transfer *transfer);

void discipline_set_modes(struct line_discipline *discipline, const struct termios2 *modes);
void discipline_flush_input(struct line_discipline *discipline);

static inline bool discipline_is_canonical(const struct line_discipline *discipline)
{
    return discipline->modes.c_lflag & ICANON;
}
