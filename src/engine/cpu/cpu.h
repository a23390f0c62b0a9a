/* One guest thread's processor, as the rest of the engine sees it: run it until it stops, and ask
 * why. Its registers are known only to the architecture's folder, which implements this header. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "engine/memory/guest.h"
#include "protocol/engine.h"

struct cpu;

enum {
    CPU_BYTES = 3072, /* room for a `struct cpu` */
    CPU_ALIGNMENT = 64,
    CALL_ARGUMENTS = 6,
};

enum stop_reason {
    STOP_BUDGET,  /* at the first stopping point with the budget spent */
    STOP_SYSCALL, /* the instruction is completed and counted */
    STOP_PAUSE,   /* likewise */
    STOP_CLOCK,   /* likewise, but for the answer: see `cpu_set_ticks` */
    STOP_REQUEST, /* ahead of a client request: see `cpu_run_request` */
    STOP_SPINNING,
    STOP_FAULT,
    STOP_REFUSED, /* at an instruction that steady cannot run */
};

/* As Linux would report it. */
struct fault {
    int signal, code;
    guest_addr address;
    uint64_t trap_number, error_code;
};

struct stop {
    enum stop_reason reason;
    uint64_t instructions;  /* completed in this run */
    uint64_t reading_ticks; /* the last time that it read without stopping, or 0 */
    bool only_spun;         /* the run was one turn that changed nothing */
    struct fault fault;
    const char *refusal;
};

/* What the processor needs from the machine around it. */
struct cpu_machine {
    enum cpu_model model;
    uint32_t cores;
    uint64_t (*random_word)(void);
    bool (*read_counter)(uint32_t number, uint64_t *value); /* false if there is none */
    void (*beyond_model)(const char *feature);
};

/* What holds for the next runs in this process, each of which starts at `ticks`. */
extern struct cpu_setting {
    uint64_t ticks;
    uint64_t stops_for_clock; /* or else an instruction takes a tick */
    uint64_t core;
    bool has_company; /* other processes may be running guests on the host */
} cpu_setting;

/* Returns null, or the first feature of the model that the host lacks. */
const char *cpu_init(const struct cpu_machine *given);

/* Call in each new host process before it first runs a guest. */
void cpu_enter_process(void);

void cpu_reset(struct cpu *cpu, guest_addr entry, guest_addr stack);

/* Runs until a stopping point at which `budget` instructions are spent, or another reason. */
void cpu_run(struct cpu *cpu, uint64_t budget, struct stop *stop);

/* Runs exactly `count` instructions unless it faults, or comes to a system call: it stops ahead of
 * that. The reason is STOP_BUDGET in both cases. */
void cpu_step(struct cpu *cpu, uint64_t count, struct stop *stop);

/* Steps through a turn or two of a loop, and `most` instructions at most. The reason is
 * STOP_SPINNING if a turn left all registers and all memory as they were. */
void cpu_look_for_spin(struct cpu *cpu, uint64_t most, struct stop *stop);

/* Runs the instruction at which STOP_REQUEST stopped. */
void cpu_run_request(struct cpu *cpu, struct stop *stop);

/* After STOP_CLOCK. */
void cpu_set_ticks(struct cpu *cpu, uint64_t ticks);

/* Of the general registers and the place; never 0. */
uint64_t cpu_hash(const struct cpu *cpu);

void cpu_copy(struct cpu *to, const struct cpu *from);

/* The address of the next instruction. */
guest_addr cpu_address(const struct cpu *cpu);
/* Of the instruction at which it stopped, or that made it stop. */
guest_addr cpu_stop_address(const struct cpu *cpu, const struct stop *stop);
guest_addr cpu_stack(const struct cpu *cpu);
void cpu_set_stack(struct cpu *cpu, guest_addr stack);
void cpu_set_thread_pointer(struct cpu *cpu, guest_addr pointer);

struct system_call {
    int number;
    uint64_t arguments[CALL_ARGUMENTS];
};

/* After STOP_SYSCALL: what the thread asks for, and the answer that it will see. */
struct system_call cpu_system_call(const struct cpu *cpu);
void cpu_set_result(struct cpu *cpu, long result);
long cpu_result(const struct cpu *cpu);

/* Moves the thread back, so that it makes the same call again. */
void cpu_restart_call(struct cpu *cpu, int number);
