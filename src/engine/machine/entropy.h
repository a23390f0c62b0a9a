/* The guest's random bytes: one seeded stream for the whole run. */
#pragma once

#include <stddef.h>
#include <stdint.h>

void entropy_init(uint64_t seed);
uint64_t entropy_word(void);
void entropy_fill(void *buffer, size_t size);
