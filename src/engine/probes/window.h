/* The window of `stat --skip` and `--count`, over the instructions that would otherwise be counted.
 *
 * A span can be cut only between stretches. So near each edge of the window, every instruction is
 * translated as a stretch of its own. */
#pragma once

#include "engine/probes/span.h"

static inline bool window_is_used(void)
{
    return probe_settings->window.skip || probe_settings->window.count;
}

bool window_is_open(void);
bool window_is_over(void);

/* The `enum watch` bits that it needs now. */
unsigned window_wanted(void);

/* Where the span comes to the next edge, or else its end. */
size_t window_part_end(const struct span *span);

/* Whether the next so many instructions end at an edge. */
bool window_has_edge_after(uint64_t count);
void window_pass(uint64_t count);
