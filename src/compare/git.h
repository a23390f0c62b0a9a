/* Asks git about a repository, and copies its revisions out, without writing to it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Runs git in `directory` with the words, which end in a null. Gives its output without the last
 * newline, allocated; or null if it failed, which is fatal if `must_work`. Records that end in a
 * NUL are followed by an empty one. */
char *git_ask(const char *directory, bool must_work, const char *const *words);

#define GIT(directory, ...) git_ask(directory, true, (const char *[]){__VA_ARGS__, NULL})
#define GIT_TRY(directory, ...) git_ask(directory, false, (const char *[]){__VA_ARGS__, NULL})

/* The top of the working tree that holds `directory`; allocated. Having none is fatal. */
char *git_root(const char *directory);

/* The full name of a commit, allocated. An unknown one is fatal. */
char *git_commit(const char *root, const char *revision);

/* Makes `copy` a repository of its own that holds the commit, with the submodules that `root` has
 * checked out. A null commit stands for the working tree, less what git ignores. */
void git_copy(const char *root, const char *commit, const char *copy);
