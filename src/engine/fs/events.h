/* What follows a change: the directory's mtime, and inotify's events. */
#pragma once

#include "engine/fs/place.h"

/* For an entry that was made, removed or moved. `mode` is the entry's. */
void events_entry_changed(const struct place *place, mode_t mode, uint32_t event, uint32_t cookie);

/* These tell the file's watches, and its directory's. */
void events_file(struct file *file, uint32_t event);
void events_place(const struct place *place, uint32_t event);

/* This tells only the file's own. */
void events_self(const struct node *node, mode_t mode, uint32_t event);
