/* A futex exists only while it has waiters. It is known by its address space and address, or in a
 * shared mapping by its backing and offset. Nothing else runs between reading a word and waiting on
 * it, so no access needs to be atomic. */
#include "engine/task/futex.h"

#include <errno.h>

#include "engine/memory/layout.h"
#include "engine/memory/shared.h"
#include "engine/memory/shared_map.h"
#include "engine/memory/space.h"
#include "engine/task/timer.h"

struct futex_key {
    uint64_t space, offset;
};

struct futex {
    struct list waiters;
    struct futex_key key;
};

struct futex_waiter {
    struct list_node node; /* in no list once woken */
    struct thread *thread;
    uint32_t bits;
};

static RUN_SHARED struct shared_map futexes;

/* Woken when any thread exits, for those who wait for a lock that it may have owned. */
static RUN_SHARED struct wait_queue owner_exits;

static long find_key(struct futex_word word, struct futex_key *key)
{
    if (word.address % sizeof(uint32_t))
        return -EINVAL;
    *key = (struct futex_key){(uintptr_t)current->schedule.host, word.address};
    if (!word.shared)
        return word.address < LAYOUT_USER_END ? 0 : -EFAULT;
    const struct mapping *mapping = space_find(word.address);
    uint32_t value;

    if (!guest_read(word.address, &value, sizeof value))
        return -EFAULT;
    if (mapping->shared)
        *key = (struct futex_key){(uintptr_t)mapping->backing,
                                  mapping->offset + word.address - mapping->start};
    return 0;
}

static long read_word(struct futex_word word, struct futex_key *key, uint32_t *value)
{
    long error = find_key(word, key);

    return error ? error : guest_copy_in(word.address, value, sizeof *value);
}

static long write_word(struct futex_word word, uint32_t value)
{
    return guest_copy_out(word.address, &value, sizeof value);
}

static struct futex_waiter *first_waiter(struct futex_key key)
{
    struct futex *futex = shared_map_find(&futexes, key.space, key.offset);

    return futex ? LIST_FIRST_ITEM(&futex->waiters, struct futex_waiter, node) : NULL;
}

static struct futex_waiter *next_waiter(const struct futex_waiter *waiter)
{
    return LIST_ITEM(waiter->node.next, struct futex_waiter, node);
}

static void enqueue(struct futex_waiter *waiter, struct futex_key key)
{
    struct futex *futex = shared_map_find(&futexes, key.space, key.offset);

    if (!futex) {
        futex = shared_alloc(sizeof *futex);
        futex->key = key;
        shared_map_set(&futexes, key.space, key.offset, futex);
    }
    list_append(&futex->waiters, &waiter->node);
}

/* Returns false if it had been woken. */
static bool dequeue(struct futex_waiter *waiter)
{
    if (!waiter->node.list)
        return false;
    struct futex *futex = CONTAINER_OF(waiter->node.list, struct futex, waiters);

    list_remove(&waiter->node);
    if (list_is_empty(&futex->waiters)) {
        shared_map_set(&futexes, futex->key.space, futex->key.offset, NULL);
        shared_free(futex);
    }
    return true;
}

static void wake(struct futex_waiter *waiter)
{
    dequeue(waiter);
    scheduler_wake(waiter->thread);
}

static long wake_some(struct futex_key key, int most, uint32_t bits)
{
    long woken = 0;

    for (struct futex_waiter *waiter = first_waiter(key), *next; waiter && woken < most;
         waiter = next) {
        next = next_waiter(waiter);
        if (waiter->bits & bits) {
            wake(waiter);
            woken++;
        }
    }
    return woken;
}

long futex_wait(const struct futex_wait *waits, size_t count, int64_t deadline_ns)
{
    struct futex_key keys[FUTEX_WAIT_LIMIT];

    for (size_t i = 0; i < count; i++) {
        uint32_t value;
        long error = read_word(waits[i].word, &keys[i], &value);

        if (error || value != waits[i].expected)
            return error ? error : -EAGAIN;
    }
    struct futex_waiter *waiters = shared_alloc(count * sizeof *waiters);

    for (size_t i = 0; i < count; i++) {
        waiters[i] = (struct futex_waiter){.thread = current, .bits = waits[i].bits};
        enqueue(&waiters[i], keys[i]);
    }
    long result = wait_block(timer_add_slack(deadline_ns),
                             "a futex: a lock, a condition or another thread's end");

    for (size_t i = 0; i < count; i++)
        if (!dequeue(&waiters[i]))
            result = i;
    shared_free(waiters);
    return result;
}

/* Linux wakes one waiter even when asked for none. */
long futex_wake(struct futex_word word, int most, uint32_t bits)
{
    struct futex_key key;
    long error = find_key(word, &key);

    return error ? error : wake_some(key, MAX(most, 1), bits);
}

long futex_requeue(struct futex_word from, struct futex_word to, int most_woken, int most_moved,
                   const uint32_t *expected)
{
    struct futex_key from_key, to_key;
    uint32_t value = 0;
    long error = expected ? read_word(from, &from_key, &value) : find_key(from, &from_key);

    if (error || (error = find_key(to, &to_key)))
        return error;
    if (expected && value != *expected)
        return -EAGAIN;
    bool same = from_key.space == to_key.space && from_key.offset == to_key.offset;
    long woken = wake_some(from_key, most_woken, FUTEX_ANY_BITS), moved = 0;

    for (struct futex_waiter *waiter = first_waiter(from_key), *next; waiter && moved < most_moved;
         waiter = next, moved++) {
        next = next_waiter(waiter);
        if (!same) {
            dequeue(waiter);
            enqueue(waiter, to_key);
        }
    }
    return woken + moved;
}

static int32_t signed_field(uint32_t operation, int shift)
{
    enum {
        FIELD_BITS = 12
    };

    return (int32_t)(operation << (32 - FIELD_BITS - shift)) >> (32 - FIELD_BITS);
}

long futex_wake_op(struct futex_word first, struct futex_word second, int most_first,
                   int most_second, uint32_t operation)
{
    uint32_t change = operation >> 28 & 7, comparison = operation >> 24 & 15;
    uint32_t operand = signed_field(operation, 12), old;
    struct futex_key first_key, second_key;
    long error = find_key(first, &first_key);

    if (error || (error = read_word(second, &second_key, &old)))
        return error;
    if (operation >> 28 & FUTEX_OP_OPARG_SHIFT)
        operand = 1U << (operand & 31);
    int32_t left = old, right = signed_field(operation, 0);
    const uint32_t results[] = {
        [FUTEX_OP_SET] = operand,       [FUTEX_OP_ADD] = old + operand,
        [FUTEX_OP_OR] = old | operand,  [FUTEX_OP_ANDN] = old & ~operand,
        [FUTEX_OP_XOR] = old ^ operand,
    };
    const bool truths[] = {
        [FUTEX_OP_CMP_EQ] = (left == right), [FUTEX_OP_CMP_NE] = (left != right),
        [FUTEX_OP_CMP_LT] = (left < right),  [FUTEX_OP_CMP_LE] = (left <= right),
        [FUTEX_OP_CMP_GT] = (left > right),  [FUTEX_OP_CMP_GE] = (left >= right),
    };

    if (change >= COUNT_OF(results) || comparison >= COUNT_OF(truths))
        return -ENOSYS;
    if ((error = write_word(second, results[change])))
        return error;
    long woken = wake_some(first_key, MAX(most_first, 1), FUTEX_ANY_BITS);

    if (truths[comparison])
        woken += wake_some(second_key, MAX(most_second, 1), FUTEX_ANY_BITS);
    return woken;
}

static bool is_alive(uint32_t tid)
{
    const struct thread *thread = thread_find(tid);

    return thread && !thread->exited;
}

/* Waits until the lock is handed over, or its owner is gone and it can be taken. */
static long wait_for_lock(struct futex_word word, struct futex_key key, int64_t deadline_ns)
{
    struct futex_waiter *waiter = shared_alloc(sizeof *waiter);
    uint32_t value = 0;
    long error;

    *waiter = (struct futex_waiter){.thread = current, .bits = FUTEX_ANY_BITS};
    do {
        if (!waiter->node.list)
            enqueue(waiter, key);
        error = wait_on(&owner_exits, deadline_ns, "a priority-inheriting lock");
        if (!guest_read(word.address, &value, sizeof value))
            error = -EFAULT;
    } while (!error && (value & FUTEX_TID_MASK) != (uint32_t)current->tid &&
             is_alive(value & FUTEX_TID_MASK));
    dequeue(waiter);
    shared_free(waiter);
    if ((value & FUTEX_TID_MASK) == (uint32_t)current->tid)
        return 0;
    if (error)
        return error == -ERESTARTSYS ? -ERESTARTNOINTR : error;
    return write_word(word, current->tid | FUTEX_WAITERS | FUTEX_OWNER_DIED);
}

long futex_lock(struct futex_word word, int64_t deadline_ns, bool only_try)
{
    struct futex_key key;
    uint32_t value;
    long error = read_word(word, &key, &value);

    if (error)
        return error;
    int owner = value & FUTEX_TID_MASK;

    if (owner == current->tid)
        return -EDEADLK;
    if (!owner)
        return write_word(word, current->tid | (value & FUTEX_OWNER_DIED) |
                                    (first_waiter(key) ? FUTEX_WAITERS : 0));
    if (!is_alive(owner) && !first_waiter(key))
        return -ESRCH;
    if ((error = write_word(word, value | FUTEX_WAITERS)))
        return error;
    return only_try ? -EAGAIN : wait_for_lock(word, key, deadline_ns);
}

long futex_unlock(struct futex_word word)
{
    struct futex_key key;
    uint32_t value;
    long error = read_word(word, &key, &value);

    if (error)
        return error;
    if ((value & FUTEX_TID_MASK) != (uint32_t)current->tid)
        return -EPERM;
    struct futex_waiter *heir = first_waiter(key);

    error = write_word(word, heir ? heir->thread->tid | FUTEX_WAITERS : 0);
    if (heir && !error)
        wake(heir);
    return error;
}

/* The low bit of a link marks a priority-inheriting lock, whose waiters watch `owner_exits`. */
static void abandon(guest_addr link, int64_t offset, bool is_pending)
{
    struct futex_word word = {(link & ~1ULL) + offset, true};
    struct futex_key key;
    uint32_t value;

    if (read_word(word, &key, &value))
        return;
    bool owned = (value & FUTEX_TID_MASK) == (uint32_t)current->tid;

    if (owned)
        write_word(word, (value & FUTEX_WAITERS) | FUTEX_OWNER_DIED);
    /* A thread that died while unlocking may not have woken anybody. */
    if (!(link & 1) && (owned ? value & FUTEX_WAITERS : is_pending && !(value & FUTEX_TID_MASK)))
        wake_some(key, 1, FUTEX_ANY_BITS);
}

void futex_release_owned(void)
{
    guest_addr list = current->robust_list;
    struct {
        guest_addr first;
        int64_t offset;
        guest_addr pending;
    } head;

    current->robust_list = 0;
    wait_wake_all(&owner_exits, 0);
    if (!list || !guest_read(list, &head, sizeof head))
        return;
    guest_addr link = head.first, next;

    for (int left = ROBUST_LIST_LIMIT; left > 0 && (link & ~1ULL) != list; left--, link = next) {
        bool has_next = guest_read(link & ~1ULL, &next, sizeof next);

        if (link != head.pending)
            abandon(link, head.offset, false);
        if (!has_next)
            break;
    }
    if (head.pending)
        abandon(head.pending, head.offset, true);
}
