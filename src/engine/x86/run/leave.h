/* Works out, from how translated code left, where the guest is and how much it did. */
#pragma once

#include "engine/x86/emit/builder.h"

/* How to go on. */
enum next {
    NEXT_STOP,
    NEXT_LOOK_UP,
    NEXT_PUBLISH, /* an indirect branch wants this address in the jump table */
    NEXT_PUBLISH_RETURN,
    NEXT_LINK,   /* `exit` */
    NEXT_RESUME, /* at `site` */
    NEXT_STEP,
    NEXT_STEP_TO_BRANCH,
};

struct run {
    struct cpu *cpu;
    struct stop *stop;
    uint64_t budget;
    bool takes_request;
    uint64_t counter_at_zero; /* the counter's value, lag included, less the instructions done */
    uint64_t generation;      /* of the code that `exit` and `site` belong to */
    struct exit *exit;
    const struct site *site;
};

static inline uint64_t budget_left(const struct run *run)
{
    return run->budget > run->stop->instructions ? run->budget - run->stop->instructions : 0;
}

static inline enum next stop_for(struct run *run, enum stop_reason reason)
{
    run->stop->reason = reason;
    return NEXT_STOP;
}

static inline enum next at_stopping_point(struct run *run, enum next otherwise)
{
    return budget_left(run) == 0 ? stop_for(run, STOP_BUDGET) : otherwise;
}

static inline enum next stop_for_fault(struct run *run, struct fault fault)
{
    run->stop->fault = fault;
    return stop_for(run, STOP_FAULT);
}

/* Call straight after `switch_enter`. */
enum next leave_translated_code(struct run *run);
