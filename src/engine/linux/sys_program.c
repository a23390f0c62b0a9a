/* Executing a program. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "engine/lifecycle/lifecycle.h"
#include "engine/linux/handlers.h"
#include "engine/loader/program.h"
#include "engine/machine/outcome.h"
#include "engine/task/process.h"

/* Linux's limits. */
#define LONGEST_STRING_BYTES (128 * KIB)
#define MOST_STRINGS_BYTES (6 * MIB)

static long read_strings(struct strings *strings, guest_addr vector, long *room)
{
    static char text[LONGEST_STRING_BYTES];

    for (guest_addr string; vector; vector += sizeof string) {
        if (!guest_read(vector, &string, sizeof string))
            return -EFAULT;
        if (!string)
            break;

        long length = guest_read_string(string, text, sizeof text);
        if (length == -EFAULT)
            return length;
        if (length < 0 || (*room -= length + 1 + (long)sizeof string) < 0)
            return -E2BIG;
        strings_add(strings, text);
    }
    return 0;
}

static struct program *create_program(int directory_fd, const char *path)
{
    if (directory_fd == AT_FDCWD || *path == '/')
        return program_create(path);

    char *shown = xasprintf("/dev/fd/%d%s%s", directory_fd, *path ? "/" : "", path);
    struct program *program = program_create(shown);
    free(shown);
    return program;
}

/* `ldd` tries each dynamic loader in turn, and passes over those that the kernel cannot run. */
static void refuse_32_bit(const struct program *program)
{
    if (strncmp(basename(program->path), "ld-linux", strlen("ld-linux")) != 0)
        outcome_refuse("cannot run '%s': %s", program->path, program->problem);
    caveat(CAVEAT_UNMODELLED_CALL, "executing '%s' failed with ENOEXEC: %s", program->path,
           program->problem);
}

long sys_execveat(int directory_fd, guest_addr path_address, guest_addr arguments,
                  guest_addr environment, int flags)
{
    char path[PATH_MAX];
    long error = guest_read_string(path_address, path, sizeof path);

    if (error < 0)
        return error;
    if (flags & ~(AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW))
        return -EINVAL;

    struct program *program = create_program(directory_fd, path);
    long room =
        (long)MAX(MIN(current->process->limits[RLIMIT_STACK].rlim_cur / 4, MOST_STRINGS_BYTES),
                  LONGEST_STRING_BYTES);

    error = read_strings(&program->arguments, arguments, &room);
    if (!error)
        error = read_strings(&program->environment, environment, &room);
    if (!error)
        error = program_open(program, directory_fd, path, flags);
    if (program->is_32_bit)
        refuse_32_bit(program);
    if (!error)
        error = process_begin_exec();
    if (!error)
        scheduler_replace_space(program_load, program);
    program_destroy(program);
    return error;
}

long sys_execve(guest_addr path, guest_addr arguments, guest_addr environment)
{
    return sys_execveat(AT_FDCWD, path, arguments, environment, 0);
}
