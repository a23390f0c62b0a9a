/* The host's real elapsed time. Nothing that a guest can see may depend on it. */
#pragma once

#include <stdint.h>
#include <sys/time.h>
#include <time.h>

#include "base/macros.h"

static inline int64_t monotonic_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static inline int64_t timeval_ns(struct timeval time)
{
    return time.tv_sec * NS_PER_SECOND + time.tv_usec * NS_PER_US;
}
