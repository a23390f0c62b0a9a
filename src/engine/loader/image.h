/* References to the description of a running program, which holds its executable open. */
#pragma once

#include "engine/task/process.h"

/* These accept null. */
struct image *image_hold(struct image *image);
void image_release(struct image *image);
