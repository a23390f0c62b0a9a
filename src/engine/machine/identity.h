/* The process ids and random bytes of a run that writes real files.
 *
 * Programs name their scratch files by both, and tell by an id whether a lock's owner lives. So
 * each such run takes a numbered place on the host, which no other has while it is going. A run
 * that is alone always gets the first place, and so it repeats. */
#pragma once

#include <stdbool.h>

/* In the supervisor. */
void identity_init(void);

/* 0 for the first place, and for a run that writes nothing real. */
int identity_place(void);

/* The range of the run's ids. */
int identity_first_pid(void);
int identity_pid_limit(void);

/* Whether the id is that of a process of the host's, or may be one of another such run. */
bool identity_lives_outside(int pid);
