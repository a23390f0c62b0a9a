/* Futexes. Waiters wake in order of arrival. Calls return a count, 0 or a negative errno. */
#pragma once

#include <linux/futex.h>

#include "engine/task/process.h"

#define FUTEX_ANY_BITS UINT32_MAX
#define FUTEX_WAIT_LIMIT 128 /* futexes in one wait */

struct futex_word {
    guest_addr address;
    bool shared; /* other processes may know it */
};

struct futex_wait {
    struct futex_word word;
    uint32_t expected, bits;
};

/* Returns the index of a futex that was woken. */
long futex_wait(const struct futex_wait *waits, size_t count, int64_t deadline_ns);
long futex_wake(struct futex_word word, int most, uint32_t bits);

/* With `expected`, fails unless `from` holds it. */
long futex_requeue(struct futex_word from, struct futex_word to, int most_woken, int most_moved,
                   const uint32_t *expected);
long futex_wake_op(struct futex_word first, struct futex_word second, int most_first,
                   int most_second, uint32_t operation);

/* Locks whose word names their owner. There are no priorities to inherit. */
long futex_lock(struct futex_word word, int64_t deadline_ns, bool only_try);
long futex_unlock(struct futex_word word);

/* As the current thread exits or executes: marks its robust locks, and wakes their waiters. */
void futex_release_owned(void);
