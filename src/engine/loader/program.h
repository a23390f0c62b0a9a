/* Starting a program, in two halves: finding every error that `execve` can return while the old
 * address space stands, and loading into an empty one. What passes between them is shared memory.
 */
#pragma once

#include "engine/io/file.h"
#include "engine/loader/elf.h"

/* Strings one after another, each with its NUL. */
struct strings {
    char *bytes;
    size_t size, count;
};

struct executable {
    struct file *file;
    struct map_source source;
    struct elf elf;
};

struct program {
    char *path; /* as it was asked for */
    struct strings arguments, environment;
    struct executable main, interpreter;
    char problem[PATH_MAX + 256]; /* why `program_open` failed, for a person */
    bool is_32_bit, is_plain_text, lacks_interpreter;
};

void strings_add(struct strings *strings, const char *text);

/* Takes `path` as it is to be shown to the program; the caller then adds the strings. */
struct program *program_create(const char *path);
void program_destroy(struct program *program);

/* Takes the arguments of `execveat`, and follows #! lines. Returns 0 or a negative errno. */
long program_open(struct program *program, int directory_fd, const char *path, int flags);

/* For plain text, which `execvp` hands to the shell. */
long program_open_in_shell(struct program *program);

/* Loads an opened program for the current thread, and destroys it. */
void program_load(void *opened);
