#include "engine/memory/shared_lock.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    FREE,
    HELD,
    WANTED,

    TRIES_BEFORE_SLEEP = 20000, /* about as long as it takes to translate a superblock */
};

void shared_lock_take(struct shared_lock *lock)
{
    for (int tries = 0; tries < TRIES_BEFORE_SLEEP; tries++) {
        uint32_t expected = FREE;

        if (__atomic_load_n(&lock->state, __ATOMIC_RELAXED) == FREE &&
            __atomic_compare_exchange_n(&lock->state, &expected, HELD, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED))
            return;
    }
    while (__atomic_exchange_n(&lock->state, WANTED, __ATOMIC_ACQUIRE) != FREE)
        syscall(SYS_futex, &lock->state, FUTEX_WAIT, WANTED, 0, 0, 0);
}

void shared_lock_release(struct shared_lock *lock)
{
    if (__atomic_exchange_n(&lock->state, FREE, __ATOMIC_RELEASE) == WANTED)
        syscall(SYS_futex, &lock->state, FUTEX_WAKE, 1, 0, 0, 0);
}
