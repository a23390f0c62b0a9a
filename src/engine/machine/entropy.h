/* The guest's random bytes: one seeded stream for the whole run. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/random.h"

void entropy_init(uint64_t seed);
uint64_t entropy_word(void);

/* A stream apart from that one, for a thread. */
struct random entropy_of_thread(int tid);

void entropy_fill(void *buffer, size_t size);
