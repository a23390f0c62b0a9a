/* Scratch copies of a project, one for each side.
 *
 * A build may store its own path, and a program may hash it. So both sides are built and run at one
 * path, `tree`, and take turns there by renaming. The workspace is removed however steady ends;
 * what SIGKILL leaves is removed by the next use. A process has one workspace at most. */
#pragma once

#include "result/comparison.h"

struct workspace {
    char *root;      /* of the user's working tree */
    char *tree;      /* what stands for it */
    char *directory; /* what stands for the suite's directory */
    enum side placed;

    char *home;
    int lock_fd;
};

/* Points the search paths of this process at the copy. Interrupts are caught until it is closed. */
struct workspace *workspace_open(const char *suite_directory);

/* Replaces the side's copy, as `git_copy` does, and puts it in place. */
void workspace_fill(struct workspace *workspace, enum side side, const char *commit);

/* Nothing may be running in the other side. */
void workspace_place(struct workspace *workspace, enum side side);

/* Takes null too. */
void workspace_close(struct workspace *workspace);
