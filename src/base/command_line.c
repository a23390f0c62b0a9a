#include "base/command_line.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <paths.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/macros.h"

#define BLANKS " \t\n"
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

typedef VECTOR(char *) word_list;

struct splitter {
    const char *next;
    bool saw_syntax; /* something that only a shell can carry out */
    bool unclosed_quote;
    const char *first_operator; /* a word that is a bare pipe or redirection; or null */
};

/* Words that mean something to a shell, and have no program of the same effect. */
static bool is_shell_word(const char *word)
{
    static const char *const words[] = {
        "!",    ".",      ":",     "alias",  "case",   "cd",      "command",
        "eval", "exec",   "exit",  "export", "for",    "getopts", "hash",
        "if",   "read",   "set",   "shift",  "source", "trap",    "type",
        "wait", "ulimit", "umask", "unset",  "until",  "while",   "{",
    };

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcmp(word, words[i]) == 0)
            return true;
    return false;
}

/* Copies up to the closing quote, and gives the new end of the word. */
static char *read_quoted(struct splitter *splitter, char quote, char *end)
{
    while (*splitter->next && *splitter->next != quote) {
        char c = *splitter->next++;

        if (quote == '"' && (c == '$' || c == '`'))
            splitter->saw_syntax = true;
        if (quote == '"' && c == '\\' && *splitter->next && strchr("$`\"\\\n", *splitter->next)) {
            c = *splitter->next++;
            if (c == '\n')
                continue;
        }
        *end++ = c;
    }
    if (*splitter->next)
        splitter->next++;
    else
        splitter->unclosed_quote = true;
    return end;
}

static char *read_word(struct splitter *splitter)
{
    char *word = xcalloc(strlen(splitter->next) + 1, 1), *end = word;

    splitter->saw_syntax |= *splitter->next == '#' || *splitter->next == '~';
    while (*splitter->next && !strchr(BLANKS, *splitter->next)) {
        char c = *splitter->next++;

        if (c == '\'' || c == '"') {
            end = read_quoted(splitter, c, end);
        } else if (c == '\\' && *splitter->next) {
            splitter->saw_syntax |= *splitter->next == '\n';
            *end++ = *splitter->next++;
        } else {
            splitter->saw_syntax |= strchr("|&;<>()$`*?[", c) != NULL;
            *end++ = c;
        }
    }
    return word;
}

static bool is_operator(const char *word)
{
    char *bare = xasprintf("%.*s", (int)strcspn(word, BLANKS), word);
    bool is_one = fnmatch("@([|]|[|][|]|&&|<*([!>])|?([0-9&])>*)", bare, FNM_EXTMATCH) == 0;

    free(bare);
    return is_one;
}

static word_list split(struct splitter *splitter)
{
    word_list words = {0};

    for (;;) {
        size_t blanks = strspn(splitter->next, BLANKS);
        bool new_line = memchr(splitter->next, '\n', blanks) != NULL;

        splitter->next += blanks;
        if (!*splitter->next)
            return words;
        if (words.count == 0) {
            size_t name_length = strspn(splitter->next, NAME_CHARACTERS);

            splitter->saw_syntax |= name_length > 0 && splitter->next[name_length] == '=';
        } else {
            splitter->saw_syntax |= new_line;
        }
        if (!splitter->first_operator && is_operator(splitter->next))
            splitter->first_operator = splitter->next;

        char *word = read_word(splitter);

        splitter->saw_syntax |= words.count == 0 && is_shell_word(word);
        VECTOR_PUSH(&words, word);
    }
}

static void free_words(word_list *words)
{
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
}

struct command_line command_line_from_string(const char *text, const char *shell)
{
    struct splitter splitter = {.next = text};
    word_list words = split(&splitter);
    bool uses_shell = shell ? strcmp(shell, "none") != 0 : splitter.saw_syntax;

    if (words.count == 0)
        die("the command is empty");
    if (uses_shell) {
        struct splitter shell_splitter = {
            .next = shell && strcmp(shell, "default") != 0 ? shell : "sh",
        };

        free_words(&words);
        words = split(&shell_splitter);
        if (words.count == 0 || shell_splitter.unclosed_quote)
            die("'%s' is not a shell command", shell);
        VECTOR_PUSH(&words, xstrdup("-c"));
        VECTOR_PUSH(&words, xstrdup(text));
    } else if (splitter.unclosed_quote) {
        die("a quote is not closed in the command: %s", text);
    } else if (splitter.first_operator) {
        die("without a shell, '%.*s' would be an argument: %s; drop -N, use --input or --output "
            "for a redirection, or put it in quotes if that is meant",
            (int)strcspn(splitter.first_operator, BLANKS), splitter.first_operator, text);
    }
    VECTOR_PUSH(&words, NULL);
    return (struct command_line){words.items, xstrdup(text), uses_shell};
}

bool command_line_needs_shell(const char *text)
{
    struct splitter splitter = {.next = text};
    word_list words = split(&splitter);

    free_words(&words);
    return splitter.saw_syntax;
}

char **command_line_split(const char *text)
{
    word_list words = split(&(struct splitter){.next = text});

    VECTOR_PUSH(&words, NULL);
    return words.items;
}

char *shell_quote(const char *word)
{
    if (*word && !word[strspn(word, NAME_CHARACTERS "%+,-./:=@")])
        return xstrdup(word);

    char *quoted = xcalloc(4 * strlen(word) + 3, 1), *end = quoted;

    *end++ = '\'';
    for (; *word; word++) {
        if (*word == '\'')
            end = stpcpy(end, "'\\'");
        *end++ = *word;
    }
    *end = '\'';
    return quoted;
}

struct command_line command_line_from_words(char *const *words)
{
    word_list copies = {0};
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);

    if (!stream)
        die_errno("cannot hold the command");
    if (!words[0])
        die("the command is empty");
    for (size_t i = 0; words[i]; i++) {
        char *quoted = shell_quote(words[i]);

        fprintf(stream, "%s%s", i ? " " : "", quoted);
        free(quoted);
        VECTOR_PUSH(&copies, xstrdup(words[i]));
    }
    VECTOR_PUSH(&copies, NULL);
    fclose(stream);
    return (struct command_line){copies.items, text, false};
}

void command_line_free(struct command_line *command)
{
    for (char **word = command->argv; word && *word; word++)
        free(*word);
    free(command->argv);
    free(command->text);
    *command = (struct command_line){0};
}

int shell_status_from_wait(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

int command_line_run_hook(const char *text, const char *directory, int output_fd)
{
    char *const argv[] = {"sh", "-c", (char *)text, NULL};
    posix_spawn_file_actions_t actions;
    pid_t child = 0;
    int wait_status = 0;

    posix_spawn_file_actions_init(&actions);
    if (output_fd) {
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, _PATH_DEVNULL, O_RDONLY, 0);
        posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
        posix_spawn_file_actions_adddup2(&actions, output_fd, STDERR_FILENO);
    }
    if (directory)
        posix_spawn_file_actions_addchdir_np(&actions, directory);
    errno = posix_spawn(&child, _PATH_BSHELL, &actions, NULL, argv, environ);
    if (errno || TEMP_FAILURE_RETRY(waitpid(child, &wait_status, 0)) < 0)
        die_errno("cannot run '%s'", text);
    posix_spawn_file_actions_destroy(&actions);
    return shell_status_from_wait(wait_status);
}

char *path_search(const char *name)
{
    const char *path = getenv("PATH");
    int error = ENOENT;

    if (strchr(name, '/'))
        return xstrdup(name);
    for (const char *entry = path ? path : _PATH_DEFPATH; entry && *name;) {
        int length = (int)strcspn(entry, ":");
        char *file = xasprintf("%.*s/%s", length ? length : 1, length ? entry : ".", name);
        struct stat status;

        if (stat(file, &status) == 0 && !S_ISDIR(status.st_mode)) {
            if (eaccess(file, X_OK) == 0)
                return file;
            error = EACCES;
        }
        free(file);
        entry = entry[length] ? entry + length + 1 : NULL;
    }
    errno = error;
    return NULL;
}

char *path_search_or_die(const char *name)
{
    char *file = path_search(name);

    if (!file && errno == ENOENT)
        die_with_status(EXIT_NOT_FOUND, "cannot run '%s': not found in PATH", name);
    if (!file)
        die_with_status(EXIT_CANNOT_RUN, "cannot run '%s': %s", name, strerror(errno));
    return file;
}
