/* The futex calls: their operations and timeouts, decoded for task/futex.h. */
#include <errno.h>

#include "engine/linux/handlers.h"
#include "engine/linux/time_values.h"
#include "engine/task/futex.h"

/* The 5.10 headers lack these. */
enum {
    COMMAND_LOCK_PI2 = 13,
    WAITV_32_BITS = 2,
};

struct waitv_entry {
    uint64_t expected;
    guest_addr address;
    uint32_t flags, reserved;
};

/* With a timeout, a handler ends the wait whatever its SA_RESTART. */
static long wait_one(struct futex_word word, uint32_t expected, uint32_t bits, int64_t deadline_ns)
{
    long result =
        bits ? futex_wait(&(struct futex_wait){word, expected, bits}, 1, deadline_ns) : -EINVAL;

    return result == -ERESTARTSYS && deadline_ns != NO_DEADLINE ? -ERESTARTNOHAND : result;
}

/* The waiter is woken rather than moved, and then queues for the lock by itself. */
static long wait_then_lock(struct futex_word word, uint32_t expected, struct futex_word lock,
                           int64_t deadline_ns)
{
    long error = word.address == lock.address
                     ? -EINVAL
                     : wait_one(word, expected, FUTEX_ANY_BITS, deadline_ns);

    if (error)
        return error <= -ERESTARTSYS ? -ERESTARTNOINTR : error;
    error = futex_lock(lock, deadline_ns, false);
    return error == -ERESTARTNOINTR ? -EAGAIN : error;
}

static long timed_command(int operation, struct futex_word word, uint32_t value, guest_addr timeout,
                          struct futex_word other, uint32_t bits)
{
    int command = operation & FUTEX_CMD_MASK;
    bool realtime = (operation & FUTEX_CLOCK_REALTIME) || command == FUTEX_LOCK_PI;
    int64_t deadline_ns;
    long error =
        command == FUTEX_WAIT
            ? time_relative_deadline(timeout, &deadline_ns)
            : time_absolute_deadline(
                  timeout, realtime ? clock_realtime_offset_ns() : clock_gained_ns(), &deadline_ns);

    if (error)
        return error;
    switch (command) {
    case FUTEX_WAIT:
        return wait_one(word, value, FUTEX_ANY_BITS, deadline_ns);
    case FUTEX_WAIT_BITSET:
        return wait_one(word, value, bits, deadline_ns);
    case FUTEX_WAIT_REQUEUE_PI:
        return wait_then_lock(word, value, other, deadline_ns);
    default:
        return futex_lock(word, deadline_ns, false);
    }
}

/* The fourth argument is a timeout or a count, as the command has it. */
long sys_futex(guest_addr address, int operation, uint32_t value, uint64_t fourth,
               guest_addr other_address, uint32_t last)
{
    bool shared = !(operation & FUTEX_PRIVATE_FLAG);
    struct futex_word word = {address, shared}, other = {other_address, shared};
    int command = operation & FUTEX_CMD_MASK, count = value, other_count = fourth;

    if ((operation & FUTEX_CLOCK_REALTIME) && command != FUTEX_WAIT_BITSET &&
        command != FUTEX_WAIT_REQUEUE_PI && command != COMMAND_LOCK_PI2)
        return -ENOSYS;
    switch (command) {
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET:
    case FUTEX_WAIT_REQUEUE_PI:
    case FUTEX_LOCK_PI:
    case COMMAND_LOCK_PI2:
        return timed_command(operation, word, value, fourth, other, last);
    case FUTEX_WAKE:
        return futex_wake(word, count, FUTEX_ANY_BITS);
    case FUTEX_WAKE_BITSET:
        return last ? futex_wake(word, count, last) : -EINVAL;
    case FUTEX_WAKE_OP:
        return futex_wake_op(word, other, count, other_count, last);
    case FUTEX_REQUEUE:
    case FUTEX_CMP_REQUEUE:
        if (count < 0 || other_count < 0)
            return -EINVAL;
        return futex_requeue(word, other, count, other_count,
                             command == FUTEX_CMP_REQUEUE ? &last : NULL);
    case FUTEX_CMP_REQUEUE_PI:
        if (count != 1 || other_count < 0 || address == other_address)
            return -EINVAL;
        return futex_requeue(word, other, MIN(other_count, INT32_MAX - 1) + 1, 0, &last);
    case FUTEX_TRYLOCK_PI:
        return futex_lock(word, NO_DEADLINE, true);
    case FUTEX_UNLOCK_PI:
        return futex_unlock(word);
    default:
        return -ENOSYS;
    }
}

long sys_futex_waitv(guest_addr address, uint32_t count, uint32_t flags, guest_addr timeout,
                     int clock_id)
{
    struct waitv_entry entries[FUTEX_WAIT_LIMIT];
    struct futex_wait waits[FUTEX_WAIT_LIMIT];
    int64_t deadline_ns;

    if (flags || !address || count == 0 || count > FUTEX_WAIT_LIMIT ||
        (timeout && clock_id != CLOCK_REALTIME && clock_id != CLOCK_MONOTONIC))
        return -EINVAL;
    long error = time_absolute_deadline(
        timeout, clock_id == CLOCK_REALTIME ? clock_realtime_offset_ns() : clock_gained_ns(),
        &deadline_ns);

    if (error || (error = guest_copy_in(address, entries, count * sizeof *entries)))
        return error;
    for (uint32_t i = 0; i < count; i++) {
        const struct waitv_entry *entry = &entries[i];

        if ((entry->flags & ~FUTEX_PRIVATE_FLAG) != WAITV_32_BITS || entry->reserved)
            return -EINVAL;
        waits[i] = (struct futex_wait){{entry->address, !(entry->flags & FUTEX_PRIVATE_FLAG)},
                                       entry->expected,
                                       FUTEX_ANY_BITS};
    }
    return futex_wait(waits, count, deadline_ns);
}

long sys_set_robust_list(guest_addr head, size_t size)
{
    if (size != sizeof(struct robust_list_head))
        return -EINVAL;
    current->robust_list = head;
    return 0;
}

long sys_get_robust_list(int tid, guest_addr head_address, guest_addr size_address)
{
    const struct thread *thread = thread_find_or_current(tid);
    const size_t size = sizeof(struct robust_list_head);

    if (!thread)
        return -ESRCH;
    if (!credentials_may_inspect(&thread->process->credentials, CAP_SYS_PTRACE))
        return -EPERM;
    if (!guest_write(size_address, &size, sizeof size))
        return -EFAULT;
    return guest_copy_out(head_address, &thread->robust_list, sizeof thread->robust_list);
}
