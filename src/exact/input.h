/* Standard input that any number of runs all see alike, in turn or at once.
 *
 * A file is opened anew for each run, at the offset it had at first. A pipe or socket is recorded
 * as the runs ask for it, and each run reads the recording through a pipe of its own; so an idle or
 * endless producer holds nothing up. A terminal or another device is passed on as it is. */
#pragma once

#include <poll.h>
#include <sys/types.h>

struct exact_input;

/* `fd` stays the caller's, and open. */
struct exact_input *exact_input_create(int fd);
void exact_input_free(struct exact_input *input);

/* The descriptor that `input` was made from. */
int exact_input_source(const struct exact_input *input);

/* One run's place in the input. */
struct input_feed {
    struct exact_input *input;
    int pipe_fd; /* the end that is written to, or -1 if there is nothing more to write */
    off_t position;
};

/* Gives the run's descriptor, which the caller closes. */
int input_feed_open(struct input_feed *feed, struct exact_input *input);

/* What to poll for before the next `input_feed_advance`, which then never blocks. */
struct pollfd input_feed_awaited(const struct input_feed *feed);
void input_feed_advance(struct input_feed *feed);
void input_feed_close(struct input_feed *feed);
