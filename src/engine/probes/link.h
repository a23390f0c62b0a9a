/* The engine's side of the link in protocol/probes.h. Messages wait in one buffer for all
 * processes. If the front end is gone they are dropped: the supervisor is then ending the run. */
#pragma once

#include <stddef.h>

#include "protocol/probes.h"

void link_init(int fd);

/* Room for one more trace record, valid until the next call. */
void *link_add_record(size_t bytes);

void link_send(enum message_kind kind, const void *payload, size_t bytes);
void link_flush(void);

/* False if the front end is gone. */
bool link_receive(void *data, size_t bytes);

/* Ahead of the costs: see `struct cycle_scale`. */
void link_scale_cycles(uint64_t weighted, uint64_t counted);

void link_send_costs(enum message_kind kind, const struct profile_message *head,
                     const uint64_t *costs, size_t cost_count);
