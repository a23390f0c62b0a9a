/* Adds up the bytes of `rep movs` and `rep stos` in code that writes no log. One such instruction
 * can take as long as millions of others, so sampling alone would misjudge them.
 *
 *     mov [copy_rounds], rcx
 *     mov dword [copy_width], 8
 *     rep movsq
 *     mov r10, [copied_bytes]           with the counter parked
 *     mov r11, [copy_rounds]
 *     lea r10, [r10 + r11*8]
 *     mov [copied_bytes], r10
 *     mov dword [copy_width], 0
 */
#pragma once

#include "engine/x86/emit/builder.h"

/* Emits a plain instruction, as `builder_copy` does. */
void copies_emit(struct builder *b, const struct instruction *instruction);

/* The instruction that faulted will go on from where it is. */
void copies_note_retry(const struct cpu *cpu);
void copies_hand_over(void);
