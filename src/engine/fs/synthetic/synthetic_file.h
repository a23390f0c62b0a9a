/* What an open synthetic file needs of the tree. */
#pragma once

#include "engine/fs/synthetic/synthetic.h"

/* A file's contents or a link's text, as of now. To be freed. */
char *synthetic_contents(const struct synthetic *found, size_t *size);

void synthetic_fill_listing(const struct synthetic *found, const char *path,
                            struct listing *listing);
