/* Hands the names that JIT compilers wrote to /tmp/perf-PID.map to the front end, which cannot look
 * into the private layer. */
#pragma once

/* In the supervisor, before the layer is discarded. */
void perf_maps_send(void);
