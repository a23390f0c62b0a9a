/* Translations of the same bytes differ with the virtual CPU, the host and the probes. The
 * architecture's folder implements this. */
#pragma once

#include <stdint.h>

/* Names all that decides how code is translated just now. 0 if such code suits only this run. */
uint64_t dialect_now(void);
