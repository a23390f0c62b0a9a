/* Making, moving and removing names in the private layer, with the checks that Linux would make.
 * The callers have resolved the places, and do what follows any change of names: see fs/names.c. */
#pragma once

#include "engine/fs/place.h"

/* Makes a file of the type and permissions `mode` at a missing place, and updates the place. */
long layer_create(struct place *place, mode_t mode, dev_t device, const char *link_text);

/* The same with no name, for O_TMPFILE. The caller holds the node. */
long layer_create_unnamed(const struct place *directory, mode_t mode, struct node **node);

long layer_link(const struct place *old, const struct place *new);
long layer_remove(const struct place *place, bool is_directory);
long layer_rename(const struct place *old, const struct place *new, bool exchanges);

/* What any rename checks, wherever its names lie. */
long layer_check_rename(const struct place *old, const struct place *new, bool exchanges);

/* Takes one name from a file, with no check. */
void layer_drop_name(const struct place *place);

/* After a private change to a file that keeps its name, so that the report can tell. */
void layer_note_change(const struct place *place);
void layer_note_change_at(const char *path, struct node *node);
