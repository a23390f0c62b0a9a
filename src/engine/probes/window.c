#include "engine/probes/window.h"

#include "base/error.h"
#include "engine/memory/shared.h"

/* Logged code returns far more often than this. */
#define SINGLE_INSTRUCTIONS MIB

static RUN_SHARED uint64_t position;

static uint64_t distance_to_edge(void)
{
    uint64_t skip = probe_settings->window.skip, count = probe_settings->window.count;

    if (position < skip)
        return skip - position;
    return position - skip < count ? count - (position - skip) : UINT64_MAX;
}

bool window_is_open(void)
{
    uint64_t skip = probe_settings->window.skip, count = probe_settings->window.count;

    return position >= skip && (!count || position - skip < count);
}

bool window_is_over(void)
{
    return position >= probe_settings->window.skip && !window_is_open();
}

unsigned window_wanted(void)
{
    uint64_t distance = distance_to_edge();

    return (distance <= APPROACH_INSTRUCTIONS ? WATCH_STRETCHES : 0) |
           (distance <= SINGLE_INSTRUCTIONS ? WATCH_SINGLES : 0);
}

size_t window_part_end(const struct span *span)
{
    size_t slot = span->begin;

    if (distance_to_edge() >= span->end - span->begin)
        return span->end;
    while (slot < span->begin + distance_to_edge())
        slot += word_length(span->words[slot]);
    if (slot != span->begin + distance_to_edge())
        die("--skip and --count cannot cut into over %llu instructions with no loop or return "
            "among them",
            SINGLE_INSTRUCTIONS);
    return slot;
}

bool window_has_edge_after(uint64_t count)
{
    return count == distance_to_edge();
}

void window_pass(uint64_t count)
{
    CHECK(count <= distance_to_edge(), "the window's edge went by while nothing was logged");
    position += count;
}
