/* Each futex command, with waiters that are known to be asleep. */
#include <limits.h>
#include <linux/futex.h>

#include "tasks.h"

static uint32_t first, second;

static long futex(uint32_t *word, int command, uint32_t value, long fourth, uint32_t *other,
                  uint32_t last)
{
    return syscall(SYS_futex, word, command | FUTEX_PRIVATE_FLAG, value, fourth, other, last);
}

/* Moving waiters to their own futex counts them. */
static long waiters(uint32_t *word)
{
    return futex(word, FUTEX_REQUEUE, 0, INT_MAX, word, 0);
}

static void *wait_for_bits(void *bits)
{
    EXPECT(futex(&first, FUTEX_WAIT_BITSET, 0, 0, NULL, (uintptr_t)bits) == 0);
    return NULL;
}

static void start_waiters(pthread_t threads[3])
{
    for (long i = 0; i < 3; i++) {
        threads[i] = start_thread(wait_for_bits, (void *)(1L << i));
        AWAIT(waiters(&first) == i + 1);
    }
}

static void wakes_by_bits_and_in_order(void)
{
    pthread_t threads[3];

    start_waiters(threads);
    EXPECT(futex(&first, FUTEX_WAKE_BITSET, INT_MAX, 0, NULL, 2) == 1);
    join_thread(threads[1]);
    EXPECT(futex(&first, FUTEX_WAKE, 1, 0, NULL, 0) == 1);
    join_thread(threads[0]);
    EXPECT(futex(&first, FUTEX_WAKE, INT_MAX, 0, NULL, 0) == 1);
    join_thread(threads[2]);
}

static void moves_waiters(void)
{
    pthread_t threads[3];

    start_waiters(threads);
    EXPECT_ERROR(futex(&first, FUTEX_CMP_REQUEUE, 1, 1, &second, 5), EAGAIN);
    EXPECT(futex(&first, FUTEX_CMP_REQUEUE, 1, 1, &second, 0) == 2);
    EXPECT(waiters(&first) == 1 && waiters(&second) == 1);
    EXPECT(futex(&first, FUTEX_WAKE_OP, 1, 1, &second,
                 FUTEX_OP(FUTEX_OP_ADD, -3, FUTEX_OP_CMP_NE, 0)) == 1);
    EXPECT(second == (uint32_t)-3 && waiters(&second) == 1);
    EXPECT(futex(&first, FUTEX_WAKE_OP, 1, 1, &second,
                 FUTEX_OP(FUTEX_OP_SET, 0, FUTEX_OP_CMP_LT, -2)) == 1);
    for (int i = 0; i < 3; i++)
        join_thread(threads[i]);
}

static void times_out(void)
{
    int64_t end_ns = read_clock_ns(CLOCK_REALTIME) + 2 * MS;
    struct timespec end = timespec_of(end_ns), brief = {0, MS};

    EXPECT_ERROR(futex(&first, FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME, 0, (long)&end, NULL, ~0U),
                 ETIMEDOUT);
    EXPECT(read_clock_ns(CLOCK_REALTIME) >= end_ns);
    EXPECT_ERROR(futex(&first, FUTEX_WAIT, 0, (long)&brief, NULL, 0), ETIMEDOUT);
    EXPECT_ERROR(futex(&first, FUTEX_WAIT, 1, 0, NULL, 0), EAGAIN);
    EXPECT_ERROR(futex(&first, FUTEX_WAIT_BITSET, 0, 0, NULL, 0), EINVAL);
    EXPECT_ERROR(syscall(SYS_futex, (char *)&first + 1, FUTEX_WAKE, 1), EINVAL);
}

static void *wake_second(void *unused)
{
    AWAIT(futex(&second, FUTEX_WAKE, 1, 0, NULL, 0) == 1);
    return unused;
}

static void waits_for_several(void)
{
    const long futex_waitv = 449;
    const uint64_t flags = 2 | FUTEX_PRIVATE_FLAG;
    const uint64_t entries[] = {0, (uintptr_t)&first, flags, 0, (uintptr_t)&second, flags};

    if (syscall(futex_waitv, NULL, 0, 0, NULL, 0) == -1 && errno != EINVAL && !under_steady())
        return; /* before Linux 5.16 */
    pthread_t thread = start_thread(wake_second, NULL);

    EXPECT(syscall(futex_waitv, entries, 2, 0, NULL, 0) == 1 && waiters(&first) == 0);
    join_thread(thread);
}

int main(void)
{
    wakes_by_bits_and_in_order();
    moves_waiters();
    times_out();
    waits_for_several();
    return 0;
}
