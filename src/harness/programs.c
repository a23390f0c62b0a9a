#include "harness/programs.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/capture.h"
#include "base/fingerprint.h"
#include "base/nameless_file.h"
#include "base/path.h"
#include "base/user_cache.h"

/* Keeps a copy of the program, which Go deletes; and its directory, arguments and variables. */
static const char RECORDER[] =
    "#!/bin/sh -e\n"
    "place=${0%/*}/programs/${1##*/}-$(printf %s \"$PWD\" | cksum | tr -d ' ')\n"
    "mkdir -p \"$place\"\n"
    "cp \"$1\" \"$place\"\n"
    "program=$place/${1##*/}\n"
    "shift\n"
    "printf '%s\\0' \"$(pwd -P)\" \"$program\" \"$@\" >\"$place/.words\"\n"
    "env -0 >\"$place/.variables\"\n";

static bool is_tool(char *const *words, const char *tool, const char *verb)
{
    return strcmp(basename(words[0]), tool) == 0 && words[1] &&
           (strcmp(words[1], verb) == 0 ||
            (*words[1] == '+' && words[2] && strcmp(words[2], verb) == 0));
}

/* The texts in a file, each of which ends in a NUL. */
static char **read_texts(const char *directory, const char *name)
{
    char *path = xasprintf("%s/%s", directory, name);
    FILE *file = fopen(path, "re");
    VECTOR(char *) texts = {0};
    char *text = NULL;
    size_t size = 0;

    if (!file)
        die_errno("cannot read '%s'", path);
    while (getdelim(&text, &size, '\0', file) > 0)
        VECTOR_PUSH(&texts, xstrdup(text));
    VECTOR_PUSH(&texts, NULL);
    fclose(file);
    free(text);
    free(path);
    return texts.items;
}

static void free_texts(char **texts)
{
    command_line_free(&(struct command_line){.argv = texts});
}

static char *describe_surroundings(const char *place, const char *way)
{
    char **variables = read_texts(place, ".variables"), *quoted = shell_quote(way);
    char *text = xasprintf("cd -- %s\n", quoted);

    for (char **variable = variables; *variable; variable++) {
        if (!words_have((char *[]){*variable, NULL},
                        "@(CARGO_MANIFEST_DIR|CARGO_PKG_NAME|CARGO_PKG_VERSION|LD_LIBRARY_PATH)=*"))
            continue;

        char *assignment = shell_quote(*variable), *shorter = text;

        text = xasprintf("%sexport %s\n", shorter, assignment);
        free(shorter);
        free(assignment);
    }
    free_texts(variables);
    free(quoted);
    return text;
}

/* cargo also runs programs that have only Rust's own tests. */
static void add_recorded(struct harness_programs *programs, const char *place, const char *start)
{
    char **texts = read_texts(place, ".words"), *way = path_from(start, texts[0]);
    bool is_here = strcmp(start, texts[0]) == 0;
    struct command_line command = command_line_from_words(texts + 1);

    if (harness_of_command((char *[]){texts[1], NULL}, NULL) == programs->harness)
        VECTOR_PUSH(&programs->list,
                    (struct harness_program){
                        .text = command.text,
                        .words = command.argv,
                        .preamble = describe_surroundings(place, is_here ? "." : way),
                        .prefix = is_here ? xstrdup("") : xasprintf("%s/", way),
                    });
    else
        command_line_free(&command);
    free(way);
    free_texts(texts);
}

/* The path is the same each time, since the programs can see it. */
static void open_store(struct harness_programs *programs, const struct harness_search *search,
                       const char *start)
{
    uint64_t key = fingerprint_add_text(fingerprint_add_text(0, start), search->key);
    char *name = xasprintf("programs/%016" PRIx64, key);

    programs->store = user_cache_directory(name);
    programs->lock_fd = open(programs->store, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    flock(programs->lock_fd, LOCK_EX);
    free(name);

    char *path = xasprintf("%s/steady-recorder", programs->store);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0700);

    if (fd < 0 || write(fd, RECORDER, strlen(RECORDER)) != (ssize_t)strlen(RECORDER) || close(fd))
        die_errno("cannot write '%s'", path);
    free(path);
}

static void empty_store(const struct harness_programs *programs)
{
    char *path = xasprintf("%s/programs", programs->store);

    path_remove_tree(path);
    free(path);
}

/* Without -count, Go could remember the recorder's success as that of the tests, and without
 * the linker's flags it would strip the symbols that a profile needs. The command is
 * left to the shell, so that patterns and variables in it mean what they would there. */
static char *recording_script(const struct harness_programs *programs,
                              const struct command_line *command)
{
    char *store = shell_quote(programs->store), *script = NULL;
    char **words = command_line_split(command->text);
    char *tool = shell_quote(words[0]);
    size_t size = 0;
    FILE *stream = open_memstream(&script, &size);

    fprintf(stream, "export PATH=%s:\"$PATH\"\n", store);
    if (programs->harness == &go_harness)
        fprintf(stream,
                "go() {\nshift\ncase $(command %s env GOFLAGS) in *-ldflags*) ;;\n"
                "*) set -- '-ldflags=-s=false -w=false' \"$@\" ;; esac\n"
                "command %s test -exec=steady-recorder -count=1 \"$@\"\n}\n",
                tool, tool);
    else
        fputs("export CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER=steady-recorder"
              " CARGO_TARGET_X86_64_UNKNOWN_LINUX_MUSL_RUNNER=steady-recorder\n",
              stream);
    fputs(programs->harness == &go_harness ? "go" : tool, stream);
    for (size_t i = 1; !command->uses_shell && command->argv[i]; i++) {
        char *quoted = shell_quote(command->argv[i]);

        fprintf(stream, " %s", quoted);
        free(quoted);
    }
    if (command->uses_shell)
        fputs(strpbrk(command->text + strspn(command->text, " \t\n"), " \t") ?: "", stream);
    fclose(stream);
    free_texts(words);
    free(tool);
    free(store);
    return script;
}

static char *record(struct harness_programs *programs, const struct harness_search *search)
{
    char *start = path_resolve(".", search->directory ?: "."), *problem = NULL;

    open_store(programs, search, start);
    empty_store(programs);

    char *script = recording_script(programs, search->command);
    char *escaped = setup_escape(programs->store, "\\*?["),
         *pattern = xasprintf("%s/programs/*", escaped);
    int log = nameless_file_open("a build's output");
    int status = command_line_run_hook(script, start, log);
    struct captured output = capture_close(log);
    char *lines = capture_last_lines(&output);
    glob_t places = {0};

    if (!status)
        glob(pattern, 0, NULL, &places);
    for (size_t i = 0; i < places.gl_pathc; i++)
        add_recorded(programs, places.gl_pathv[i], start);
    if (status)
        problem = xasprintf("the build failed with status %d: %s%s", status, search->command->text,
                            lines);
    else if (!programs->list.count)
        problem = xasprintf("it ran no program with benchmarks for %s: %s%s",
                            programs->harness->name, search->command->text, lines);
    globfree(&places);
    free(lines);
    free(output.tail);
    free(pattern);
    free(escaped);
    free(script);
    free(start);
    return problem;
}

/* The run's own PATH may lack the user's. */
static char *add_command(struct harness_programs *programs, const struct harness_search *search)
{
    const struct command_line *command = search->command;
    char **words = command_line_split(command->text);
    char *found = command->uses_shell ? NULL : path_search(words[0]);

    programs->harness = search->harness ?: harness_of_command(words, search->directory);
    if (found) {
        free(words[0]);
        words[0] = found;
    }

    struct command_line plain = command_line_from_words(words);

    VECTOR_PUSH(&programs->list,
                (struct harness_program){xstrdup(command->uses_shell ? command->text : plain.text),
                                         words, xstrdup(""), xstrdup(""), command->uses_shell});
    command_line_free(&plain);
    return programs->harness
               ? NULL
               : xasprintf("no harness is recognised in: %s\nCheck that the program is there. If a "
                           "script starts it, name the harness, as in 'harness: google-benchmark' "
                           "or --harness",
                           command->text);
}

char *harness_programs_find(struct harness_programs *programs, const struct harness_search *search)
{
    char **words = command_line_split(search->command->text);

    harness_programs_free(programs);
    programs->harness = is_tool(words, "go", "test")       ? &go_harness
                        : is_tool(words, "cargo", "bench") ? &criterion_harness
                                                           : NULL;
    free_texts(words);
    return programs->harness ? record(programs, search) : add_command(programs, search);
}

void harness_programs_free(struct harness_programs *programs)
{
    for (size_t i = 0; i < programs->list.count; i++) {
        struct harness_program *program = &programs->list.items[i];

        free_texts(program->words);
        free(program->text);
        free(program->preamble);
        free(program->prefix);
    }
    if (programs->store) {
        empty_store(programs);
        close(programs->lock_fd);
    }
    free(programs->store);
    free(programs->list.items);
    memset(programs, 0, sizeof *programs);
}
