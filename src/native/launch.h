/* One run, through `steady-launcher`. */
#pragma once

#include "native/counters.h"
#include "native/helpers/protocol.h"
#include "native/native.h"

struct launch {
    const struct native_settings *settings; /* for the streams */
    struct launch_request request;
    const char *program;
    char *const *argv, *const *environment;
    bool keeps_errors;         /* see error_log.h */
    struct counters *counters; /* attached before the command starts; or null */
};

/* Ends as exited, timed out or interrupted. Anything else is fatal. */
struct launch_report launch_and_wait(const struct launch *launch);
