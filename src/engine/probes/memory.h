/* The probes' memory: zeroed, shared by the processes of a run, and never freed. */
#pragma once

#include <stddef.h>

/* For small things, with no overhead. The 64 bytes after each can be read. */
void *probe_alloc(size_t bytes);

/* Starts at a page, and costs only as far as it is filled. Only before the first fork. */
void *probe_alloc_table(size_t bytes);
