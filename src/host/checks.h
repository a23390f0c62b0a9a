/* The parts of `doctor_examine`. Each check adds one finding. */
#pragma once

#include "base/error.h"
#include "result/findings.h"

/* In each of these, the format gives what was found. */
void finding_quiet(struct findings *findings, const char *topic, const char *format, ...)
    PRINTF_LIKE(3);
void finding_unknown(struct findings *findings, const char *topic, const char *format, ...)
    PRINTF_LIKE(3);
void finding_noisy(struct findings *findings, const char *topic, const char *cost, const char *cure,
                   const char *format, ...) PRINTF_LIKE(5);

void check_cpu_settings(struct findings *findings);
void check_system_settings(struct findings *findings);

/* Measures the noise, and checks what else the machine did meanwhile. */
void check_activity(struct findings *findings);
