/* Accounts for where each thread's time goes. */
#pragma once

#include "engine/sched/schedule.h"

/* Ends what the thread was doing at `ticks`, and begins `next`. Time on a core is counted as it is
 * spent, and a wait only here. */
void activity_change(struct thread *thread, enum activity next, uint64_t ticks);

/* For the current thread, which has a core: spends time in the kernel, or on spinning. */
void activity_spend_in_kernel(uint64_t ticks);
void activity_spend_spinning(uint64_t ticks);

/* Likewise: work of the modelled kernel, if there is one. It takes time only if the clock follows
 * cycles. */
void activity_price(uint64_t kernel_cycles);
