/* Where each thread's time went, in the Trace Event format that Perfetto and Chrome open. Each
 * thread has a track, and so has each core. */
#pragma once

#include <stdio.h>

#include "protocol/engine.h"

void timeline_begin(FILE *stream);
void timeline_write(FILE *stream, const struct activity_message *piece);

/* Names the tracks, and ends the file. */
void timeline_end(FILE *stream, const struct engine_row *rows, size_t row_count, unsigned cores);
