/* The shared translations of a run, as a file from which a later run can start.
 *
 * Such a file is only ever a short cut. A damaged one fails its checksum, and a saved unit is used
 * only for a mapping at the same place whose pages hold the very bytes that it was made from. */
#pragma once

#include "engine/code/file_unit.h"

/* Before the first fork. The file must come from this build, for this virtual CPU. */
void saved_load(int host_fd);

/* Gives a unit that is new and attached its saved translations, if there are any. */
void saved_adopt(struct file_unit *file);

/* The shared arena is emptied, or holds code that suits only this run. */
void saved_forget(void);

enum saved_verdict {
    SAVED_KEEP,    /* there is too little that is new */
    SAVED_REPLACE, /* worth saving */
    SAVED_REMOVE,  /* too much of what was loaded is no longer used */
};

/* When nothing runs any more. */
enum saved_verdict saved_verdict(void);
bool saved_write(int host_fd);
