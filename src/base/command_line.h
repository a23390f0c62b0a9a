/* A command to measure: either words, or one string that is split as a shell would split it. */
#pragma once

#include <stdbool.h>

struct command_line {
    char **argv;     /* ends in a null */
    char *text;      /* for reports: the string as typed, or the words, quoted where needed */
    bool uses_shell; /* argv is SHELL -c TEXT */
};

/* `shell` is the value of -S. Null picks `sh` only for a string with shell syntax, "none" (-N)
 * never uses one, and "default" always uses `sh`. Dies on an empty command or an unclosed quote. */
struct command_line command_line_from_string(const char *text, const char *shell);
struct command_line command_line_from_words(char *const *words);

/* The words of a text, as far as they can be told without a shell; allocated, and ending in a null.
 */
char **command_line_split(const char *text);
bool command_line_needs_shell(const char *text);
void command_line_free(struct command_line *command);

/* Runs a hook such as --pre under `sh`, to its end. Gives a status as a shell reports it.
 * `directory` may be null. Unless `output_fd` is 0, all output goes there, and there is no input.
 */
int command_line_run_hook(const char *text, const char *directory, int output_fd);

/* The exit status, or 128+N after signal N. */
int shell_status_from_wait(int wait_status);

/* The file that execvp would run, allocated; or null, with errno ENOENT or EACCES. A name with a
 * slash is returned as it is. */
char *path_search(const char *name);

/* As `path_search`, but dies with status 127 or 126. */
char *path_search_or_die(const char *name);

/* `word` as a shell would need it typed, allocated. */
char *shell_quote(const char *word);
