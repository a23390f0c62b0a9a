/* Looks for what makes native timings noisy on this machine. It changes nothing. */
#pragma once

#include "result/findings.h"

/* Takes about half a second. */
struct findings doctor_examine(void);
void doctor_free(struct findings *findings);
