/* A flame graph that can be zoomed and searched, as a part of an HTML page. It brings its own style
 * and script, and a page may hold several. */
#pragma once

#include <stdio.h>

#include "result/profile.h"

/* Draws the nodes of `profile`. With a `baseline`, which may be null, colours show how the cost of
 * each stack changed; stacks are matched by function names. `event` indexes the events of both. */
void flame_write(FILE *stream, const struct profile *profile, const struct profile *baseline,
                 size_t event);
