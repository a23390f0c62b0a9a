/* Renames between a real tree and the private layer. To the guest both lie on one disk, so these
 * work.
 *
 * A private file that moves into a real tree is copied there. A real file that moves out stays
 * real: it is kept in its tree under a hidden name, and gets its old name back when the run ends.
 * So the layer's end loses nothing that was real. */
#pragma once

#include "engine/fs/place.h"

/* The checks of `layer_check_rename` have passed. */
long crossing_into_real(const struct place *old, const struct place *new);
long crossing_out_of_real(const struct place *old, const struct place *new);

/* The guest has removed a file that had moved out. */
void crossing_remove_kept(const struct node *node);

/* In the supervisor, when nothing runs any more. */
void crossing_finish(void);
