/* The machine around the processor. */
#pragma once

#include "engine/x86/state/registers.h"

/* As given to cpu_init. */
extern struct cpu_machine machine;
