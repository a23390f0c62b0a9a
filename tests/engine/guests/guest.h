/* For guest programs, which run natively and then under steady; both runs must agree.
 *
 * Each starts in an empty directory of its own. A line `// flags: -static -O2` in the source adds
 * compiler flags, `// options: --cores 2` adds options of `steady stat`, and `// caveats: KIND...`
 * names the caveats that the run must give. Under steady, STEADY_GUEST is set. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXPECT(condition)                                                                          \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            dprintf(STDERR_FILENO, "%s:%d: expected %s (errno: %m)\n", __FILE__, __LINE__,         \
                    #condition);                                                                   \
            _exit(1);                                                                              \
        }                                                                                          \
    } while (0)

/* A call that gives -1 and sets errno. */
#define EXPECT_ERROR(call, error) EXPECT((long)(call) == -1 && errno == (error))

/* Ends a test that this host cannot run. */
static inline _Noreturn void skip(const char *reason)
{
    dprintf(STDERR_FILENO, "%s\n", reason);
    _exit(77);
}

/* For what only the virtual machine promises, such as its core count. */
static inline bool under_steady(void)
{
    return getenv("STEADY_GUEST") != NULL;
}
