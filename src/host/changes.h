/* Changes to the machine, each journalled before it is made. */
#pragma once

#include <stdbool.h>

#include "base/alloc.h"
#include "base/error.h"
#include "host/journal.h"

/* In the order in which they are applied. */
enum cure {
    CURE_GOVERNOR,
    CURE_TURBO,
    CURE_ASLR,
    CURE_HUGE_PAGES,
    CURE_SWAP,
    CURE_PMU,
    CURE_INTERRUPTS,
    CURE_ISOLATION,
    CURE_SMT,
    CURE_COUNT,
};

/* As `steady doctor` names its checks; ends in a null. */
extern const char *const cure_names[CURE_COUNT + 1];

struct cure_outcome {
    unsigned changes, failures;
    char *first_failure;
};

struct changes {
    bool dry_run;      /* print each change instead of making it */
    int journal_error; /* if not 0, every change fails with it */
    enum cure current;
    struct cure_outcome outcomes[CURE_COUNT];
};

/* Each of these gives false if it failed, which it notes for the current cure. */

/* Does nothing to a file that has the value already. */
bool change_set(struct changes *changes, const char *path, const char *value);

/* Writes `value`; `undo_value`, if not null, is what undoes it. */
bool change_write(struct changes *changes, const char *path, const char *value,
                  const char *undo_value);

/* Journals a file's value, because another change may move it. */
bool change_remember(struct changes *changes, const char *path);

/* Journals an entry for a change that the caller then makes, unless it is a dry run. */
bool change_record(struct changes *changes, enum undo undo, const char *subject, const char *value);

bool change_make_cpuset(struct changes *changes, const char *directory, const char *task_file);

bool change_fail(struct changes *changes, const char *format, ...) PRINTF_LIKE(2);

/* Counts a change that the caller makes, and prints it in a dry run. */
void change_announce(struct changes *changes, const char *format, ...) PRINTF_LIKE(2);
