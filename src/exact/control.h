/* perf's -D and --control: counting starts late, or when the program asks for it. */
#pragma once

#include "base/option.h"
#include "exact/exact.h"

struct control_options {
    struct engine_control engine;
    int commands_fd; /* or 0 */
};

/* Handlers of options, on a `struct control_options`. */
void control_set_delay(const struct option_use *use);
void control_set_pipes(const struct option_use *use);

/* Takes the job's `adjust` and `context`, if either option was given. */
void control_to_job(const struct control_options *control, struct exact_job *job);
void control_describe(const struct control_options *control, result_facts *settings);

/* After the runs. Commands from outside them come at real times, so they are fatal. */
void control_refuse_outsiders(const struct control_options *control);
