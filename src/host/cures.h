/* What `quiet` does about each thing that `doctor` finds. */
#pragma once

#include "host/reservation.h"

/* Applies each cure that is not skipped, as far as it can. */
void cures_apply(struct changes *changes, struct reservation *reservation, const bool *skipped);
