/* The limit on open descriptors. */
#pragma once

#include <sys/resource.h>

/* Lets this process open as many files as it may. */
static inline void descriptor_limit_raise(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}
