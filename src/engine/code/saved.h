/* The shared translations of a run, as a file from which a later run can start.
 *
 * A snapshot is only ever a short cut. A damaged one fails its checksum, and a saved unit is used
 * only for a mapping at the same place whose pages hold the very bytes that it was made from. */
#pragma once

#include "engine/code/file_unit.h"

/* Before the first fork. The file must come from this build, for this virtual CPU. */
void snapshot_load(int host_fd);

/* Gives a unit that is new and attached its saved translations, if there are any. */
void snapshot_adopt(struct file_unit *file);

/* The shared arena is emptied, or holds code that suits only this run. */
void snapshot_forget(void);

enum snapshot_verdict {
    SNAPSHOT_KEEP,    /* there is too little that is new */
    SNAPSHOT_REPLACE, /* worth saving */
    SNAPSHOT_REMOVE,  /* too much of what was loaded is no longer used */
};

/* When nothing runs any more. */
enum snapshot_verdict snapshot_verdict(void);
bool snapshot_save(int host_fd);
