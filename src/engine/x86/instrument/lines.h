/* Writes the log of lines (probes/line_log.h). Its pointer is in memory, since it does not keep
 * pace with the counter:
 *
 *     mov r10, [last_line]       unless r10 still has it
 *     lea r10, [r10 + 4]
 *     mov dword [r10], entry
 *     mov [last_line], r10
 */
#pragma once

#include "engine/x86/emit/builder.h"

/* `is_joined` says that other paths lead to the instruction too. */
void lines_emit(struct builder *b, const struct instruction *instruction, bool is_joined);

void lines_open(void);

/* The instruction at `rip` did not complete, and so was not fetched. */
void lines_take_back(guest_addr rip);
void lines_hand_over(void);
