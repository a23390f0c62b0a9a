/* A *flight* is a quantum that runs without the baton, so that processes run on several of the
 * host's cores at once.
 *
 * The result is that of running the quantum whole as it began. Its event cannot be due before its
 * start, so all events that are due earlier go on meanwhile; then the baton waits for it. Nothing
 * can tell the difference, as long as the process shares no memory, and as long as whatever would
 * change what it sees, or read what it did, first has it land.
 *
 * So which quanta fly is only a matter of speed. */
#pragma once

#include "engine/sched/quantum.h"

void flights_init(void);

/* Whether any process is in flight. This holds until the baton is next passed. */
bool flights_are_airborne(void);

/* After `quantum_begin`. Passes the baton on if that is of use, and says whether it did. */
bool flight_take_off(const struct quantum *quantum);

/* Waits for the baton. The quantum has to be booked next, before any other process's visit. */
void flight_land(const struct quantum *quantum);

/* Returns when every quantum that has begun is booked. */
void flights_land_all(void);

/* For the rest of the run, as when two address spaces share their descriptors. */
void flights_forbid(void);
