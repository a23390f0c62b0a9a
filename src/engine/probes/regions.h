/* The regions that a program marks with client requests: steady.h's, callgrind's and cachegrind's.
 *
 * A named region belongs to the thread that begins it. The region "marked" follows callgrind's two
 * switches: instrumentation, for a process, and collection, for a thread. A switch that the program
 * and the user have not touched is ignored. A third switch is for the whole run. A dump is a region
 * too, named once it is over. */
#pragma once

#include "base/alloc.h"
#include "engine/probes/state.h"

/* Gives the thread its `regions`: a copy of those of `parent`, for a new process, or else fresh. */
void regions_begin_thread(struct probe_thread *thread, const struct probe_thread *parent);
void regions_end_thread(struct probe_thread *thread);

/* For a new program: `thread` and all threads that it starts are in the regions of `before`. */
void regions_exec(struct probe_thread *thread, const struct probe_thread *before);

/* Whether its program was started inside the function of --function. */
bool regions_began_in_function(const struct probe_thread *thread);

/* Takes counts from before probes were active, which the first dump includes. */
void regions_add_earlier(const struct engine_row *row);

/* Whether the thread is in the region of --region, if one was given. */
bool regions_allow(const struct probe_thread *thread);

/* Adds to all regions that the thread is in. */
void regions_add(struct probe_thread *thread, const uint64_t counts[COUNTER_COUNT]);

/* Turns the whole run's switch, which puts every thread in the region "marked". Probes must be
 * active. */
void regions_mark_all(bool is_on);

/* Gives the answer, or else `fallback`. */
uint64_t regions_request(struct probe_thread *thread, uint64_t request, uint64_t argument,
                         uint64_t fallback);

/* Whether `regions_request` does more than give the fallback. */
bool regions_know_request(uint64_t request);

typedef VECTOR(uint32_t) region_list;

/* The indexes of the regions that the thread is in, in this process's memory. */
region_list regions_list(const struct probe_thread *thread);

void regions_finish(void);

/* Differs for each set of regions that the thread can be in, and is 0 for none. */
uint64_t regions_context(const struct probe_thread *thread);
