#include "engine/loader/program.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "engine/fs/fs.h"
#include "engine/loader/script.h"
#include "engine/memory/shared.h"

enum {
    MOST_SCRIPTS = 5, /* each the interpreter of the last, as in Linux */
};

static void add_bytes(struct strings *strings, const char *bytes, size_t size, size_t count)
{
    strings->bytes = shared_realloc(strings->bytes, strings->size + size);
    memcpy(strings->bytes + strings->size, bytes, size);
    strings->size += size;
    strings->count += count;
}

void strings_add(struct strings *strings, const char *text)
{
    add_bytes(strings, text, strlen(text) + 1, 1);
}

struct program *program_create(const char *path)
{
    struct program *program = shared_alloc(sizeof *program);

    program->path = shared_strdup(path);
    return program;
}

static void close_executable(struct executable *executable)
{
    if (executable->file)
        file_release(executable->file);
    executable->file = NULL;
}

void program_destroy(struct program *program)
{
    close_executable(&program->main);
    close_executable(&program->interpreter);
    shared_free(program->arguments.bytes);
    shared_free(program->environment.bytes);
    shared_free(program->path);
    shared_free(program);
}

/* `interpreter` is null if the trouble is with the program's own file. */
static long fail(struct program *program, const char *interpreter, long error, const char *problem)
{
    bool has_return = interpreter && strchr(interpreter, '\r');

    program->is_32_bit = problem == ELF_IS_32_BIT;
    if (!problem)
        problem = strerror((int)-error);
    if (has_return)
        problem = "its #! line ends in a carriage return; save it with Unix line endings";
    if (interpreter && !has_return)
        snprintf(program->problem, sizeof program->problem, "its interpreter '%s': %s", interpreter,
                 problem);
    else
        snprintf(program->problem, sizeof program->problem, "%s", problem);
    program->lacks_interpreter = interpreter && error == -ENOENT;
    return error;
}

static long open_executable(struct executable *executable, int directory_fd, const char *path,
                            int flags)
{
    struct file *file;
    long error = fs_open_program(directory_fd, path, flags, &file);

    if (error < 0)
        return error;
    close_executable(executable);
    executable->file = file;
    return file->ops->map(file, &executable->source);
}

/* Replaces the first argument with the interpreter, its argument and the script. */
static void prepend_interpreter(struct strings *arguments, const struct script *script,
                                const char *path)
{
    struct strings old = *arguments;
    size_t first_bytes = strlen(old.bytes) + 1;

    *arguments = (struct strings){0};
    strings_add(arguments, script->interpreter);
    if (script->argument)
        strings_add(arguments, script->argument);
    strings_add(arguments, path);
    add_bytes(arguments, old.bytes + first_bytes, old.size - first_bytes, old.count - 1);
    shared_free(old.bytes);
}

static long open_dynamic_loader(struct program *program)
{
    const char *path = program->main.elf.interpreter;
    struct executable *loader = &program->interpreter;
    long error = open_executable(loader, AT_FDCWD, path, 0);

    if (error)
        return fail(program, path, error, NULL);

    const char *problem = elf_read(loader->source.host_fd, &loader->elf);
    return problem ? fail(program, path, -ELIBBAD, problem) : 0;
}

/* As shells judge it: the first line has no NUL. */
static bool is_plain_text(int host_fd)
{
    char start[128];
    ssize_t size = pread(host_fd, start, sizeof start, 0);
    const char *line_end = size > 0 ? memchr(start, '\n', size) : NULL;

    if (size >= SELFMAG && memcmp(start, ELFMAG, SELFMAG) == 0)
        return false;
    return size >= 0 && !memchr(start, 0, line_end ? line_end - start : size);
}

long program_open(struct program *program, int directory_fd, const char *path, int flags)
{
    struct executable *main = &program->main;
    struct script scripts[MOST_SCRIPTS + 1], *script = scripts;
    const char *interpreter = NULL;
    long error = open_executable(main, directory_fd, path, flags);

    if (program->arguments.count == 0)
        strings_add(&program->arguments, "");
    for (; !error && script_read(main->source.host_fd, script); script++) {
        if (!script->interpreter)
            return fail(program, interpreter, -ENOEXEC,
                        "its #! line names no interpreter, or is too long");
        if (script == scripts + MOST_SCRIPTS)
            return fail(program, NULL, -ELOOP, "its #! line leads through too many other scripts");
        prepend_interpreter(&program->arguments, script, interpreter ? interpreter : program->path);
        interpreter = script->interpreter;
        error = open_executable(main, AT_FDCWD, interpreter, 0);
    }
    if (error)
        return fail(program, interpreter, error, NULL);

    const char *problem = elf_read(main->source.host_fd, &main->elf);
    program->is_plain_text = problem && !interpreter && is_plain_text(main->source.host_fd);
    if (problem)
        return fail(program, interpreter, -ENOEXEC, problem);
    return main->elf.interpreter[0] ? open_dynamic_loader(program) : 0;
}

long program_open_in_shell(struct program *program)
{
    static const struct script shell = {.interpreter = "/bin/sh"};

    prepend_interpreter(&program->arguments, &shell, program->path);
    return program_open(program, AT_FDCWD, shell.interpreter, 0);
}
