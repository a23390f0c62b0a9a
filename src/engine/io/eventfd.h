/* A counter that threads wait on. */
#pragma once

#include "engine/io/file.h"

/* `flags` may have EFD_NONBLOCK and EFD_SEMAPHORE. */
struct file *eventfd_create(uint64_t count, int flags);
