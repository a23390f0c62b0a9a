/* A lock for the little that processes do without the baton. It lies in shared memory, and zeroes
 * are one that is free. Its holder never dies alone: the whole run ends with it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct shared_lock {
    uint32_t state;
};

void shared_lock_take(struct shared_lock *lock);
void shared_lock_release(struct shared_lock *lock);

static inline bool shared_lock_is_taken(const struct shared_lock *lock)
{
    return lock->state;
}
