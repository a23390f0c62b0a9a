#include "engine/code/gate.h"

#include <sched.h>

#include "engine/memory/shared.h"
#include "engine/memory/shared_lock.h"

static RUN_SHARED struct shared_lock lock;
static RUN_SHARED uint32_t inside;

void gate_close(void)
{
    if (gate_has_company())
        shared_lock_take(&lock);
}

void gate_open(void)
{
    if (gate_has_company())
        shared_lock_release(&lock);
}

void gate_enter(void)
{
    if (gate_has_company())
        __atomic_add_fetch(&inside, 1, __ATOMIC_RELAXED);
    gate_open();
}

void gate_leave(void)
{
    if (gate_has_company())
        __atomic_sub_fetch(&inside, 1, __ATOMIC_RELEASE);
}

/* Each leaves by the end of its quantum at the latest. */
void gate_await_empty(void)
{
    while (__atomic_load_n(&inside, __ATOMIC_ACQUIRE))
        sched_yield();
}

bool gate_is_stuck(void)
{
    return shared_lock_is_taken(&lock);
}
