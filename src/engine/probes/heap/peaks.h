/* The peaks of this process's heap and of its resident pages.
 *
 * Each block or page belongs to the parts of the run in which it came: what is counted, and the
 * regions that were open. A part's peak is the most that its own blocks held at once, wherever they
 * are freed. The counted part's is given as *growth*, the bytes by which it passes its peak so far,
 * since those add up over threads and functions. */
#pragma once

#include "engine/probes/state.h"

/* In a new host process. What a fork inherits is growth for the child. */
void peaks_enter_space(void);

/* Gives the growth. */
uint64_t peaks_add_block(const struct probe_thread *thread, bool is_counted, guest_addr address,
                         uint64_t bytes);

/* Gives what `peaks_restore_block` needs to undo it; 0 if there is no such block. */
uint64_t peaks_remove_block(guest_addr address);
void peaks_restore_block(guest_addr address, uint64_t block);

/* Takes `residence_changes`, and gives the growth. */
uint64_t peaks_follow_pages(const struct probe_thread *thread, bool is_counted);
