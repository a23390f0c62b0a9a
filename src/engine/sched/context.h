/* What a guest thread has in its own host process: its registers, and a stack for the engine. */
#pragma once

#include "base/list.h"
#include "engine/cpu/cpu.h"

struct thread_context {
    _Alignas(CPU_ALIGNMENT) char cpu[CPU_BYTES];
    void *resume;
    struct list_node in_process;
};

/* A context that will start by calling `entry`, or null if the host has no room. */
struct thread_context *context_create(void (*entry)(void));

/* The running context may destroy itself: it stays intact until another is created. */
void context_destroy(struct thread_context *context);
void context_destroy_all_but(const struct thread_context *kept);

void context_switch(struct thread_context *next);
