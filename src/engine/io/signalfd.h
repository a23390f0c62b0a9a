/* Descriptors that take the signals of whichever thread reads them. */
#pragma once

#include "engine/io/file.h"

struct file *signalfd_create(int flags);

/* Returns 0, or -EINVAL for another kind of file. */
long signalfd_set_mask(struct file *file, uint64_t mask);
