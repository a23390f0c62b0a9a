/* Chooses addresses, from the seed and the guest's own requests alone. */
#pragma once

#include "engine/memory/space.h"

void placement_init(uint64_t seed);

/* Each returns 0 if there is no room. */
guest_addr placement_of_code(uint64_t size);
guest_addr placement_below_2_gib(uint64_t size);
guest_addr placement_of_data(uint64_t size);

guest_addr placement_of_program(void);
guest_addr placement_of_heap(void);
guest_addr placement_of_stack_pointer(void);

/* Whether the range is sure to hold nothing of the engine's. */
bool placement_is_guest_range(guest_addr start, guest_addr end);
