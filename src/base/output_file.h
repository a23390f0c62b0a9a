/* A file that appears whole or not at all: it is written with no name, so that a measured program
 * cannot see it (or under a temporary one, where the file system insists), then renamed.
 * If the process exits first, the temporary file is removed. A device, a pipe or "-" (standard
 * output) is written in place. Every failure is fatal, and names the file. */
#pragma once

#include <stdio.h>

struct output_file {
    FILE *stream;
    char *path;
    char *final_path, *temporary_path; /* null if written in place; null while it has no name */
    struct output_file *next;
    int owner_pid;
};

/* The descriptor that `path` stands for, or -1. It is written in place: opening it anew could be
 * refused, and renaming over it would take a regular file from under its other writers. */
int named_descriptor(const char *path);

/* Open it before a long run, so that a bad path costs no time. */
struct output_file *output_file_open(const char *path);

/* Appends in place, with O_APPEND. */
struct output_file *output_file_append(const char *path);

/* These free `file`. */
void output_file_commit(struct output_file *file);
void output_file_discard(struct output_file *file);

/* Calls `visit` with the path of each regular file that is being written. */
void output_files_visit(void (*visit)(const char *path, void *context), void *context);
