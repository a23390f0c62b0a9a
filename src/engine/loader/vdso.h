/* The vDSO, by which programs read the clocks without a system call. */
#pragma once

#include "engine/memory/guest.h"

/* One page of ELF, from the architecture's folder. */
extern const char vdso_image[PAGE_BYTES];

/* Maps it into a new address space. Returns its address. */
guest_addr vdso_map(void);

/* For a system call that tells the date. The run notes that, since a made-up date can make a
 * program fail; from then on this process gets the date from its vDSO. */
void vdso_note_date_read(void);
