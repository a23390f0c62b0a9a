/* The record of what `quiet` has changed, and the undoing of it.
 *
 * An entry is written before its change is made, and undoing an entry does nothing where the change
 * is absent. So the machine can be restored after SIGKILL at any point, even during a restore.
 * Entries are undone newest first. The file is under /run, which a reboot clears along with the
 * settings; so it needs no fsync. */
#pragma once

#include <stdbool.h>

#define JOURNAL_DIRECTORY "/run/steady"
#define JOURNAL_PATH JOURNAL_DIRECTORY "/quiet.journal"

enum undo {
    UNDO_WRITE,    /* the subject is a file: give it this value, unless it has it */
    UNDO_CPUSET,   /* a directory: move its tasks, listed in the file named, up; then remove it */
    UNDO_RESUME,   /* "PID START_TICK": send SIGCONT */
    UNDO_AFFINITY, /* "TID START_TICK": allow it this list of CPUs */
    UNDO_SLICE,    /* systemd's slice: have it removed */
    UNDO_COUNT,
};

/* Holds the one lock until this process ends; dies if another holds it. Gives false, with errno
 * set, if this user may not keep a journal. */
bool journal_lock(void);

/* Gives false, with errno set, if the entry could not be stored; then the change must not be made.
 */
bool journal_record(enum undo undo, const char *subject, const char *value);

bool journal_exists(void);

/* Undoes every entry, and removes the journal. If some cannot be undone it names them, keeps the
 * journal for another try, and gives false. */
bool journal_restore(void);

/* Moves every task that can be moved, by the files that list two cpusets' tasks. */
void cpuset_move_tasks(const char *from, const char *to);
