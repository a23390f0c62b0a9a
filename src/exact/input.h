/* Standard input that any number of runs all see alike, in turn or at once.
 *
 * A file is opened anew for each run, at the offset it had at first. Of a pipe or socket, the
 * engines record what they read (see engine/fs/inflow.h), so an idle or endless producer holds
 * nothing up, and what no run reads is left. A terminal or another device is passed on as it is. */
#pragma once

struct exact_input;

/* `fd` stays the caller's, and open. */
struct exact_input *exact_input_create(int fd);
void exact_input_free(struct exact_input *input);

/* The descriptor that `input` was made from. */
int exact_input_source(const struct exact_input *input);

/* Gives a descriptor for one run, which the caller closes. */
int exact_input_open(const struct exact_input *input);

/* The descriptor of the recording, or 0 if there is none. */
int exact_input_recording(const struct exact_input *input);
