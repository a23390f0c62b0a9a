#include "engine/linux/observe.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/io/descriptors.h"
#include "engine/io/digest.h"
#include "engine/linux/table.h"
#include "engine/machine/outcome.h"
#include "engine/machine/settings.h"
#include "engine/task/process.h"

static const struct syscall_row *row_of(const struct system_call *call)
{
    static const struct syscall_row unknown = {.name = "unknown"};

    return syscall_row(call->number) ?: &unknown;
}

static void print_argument(FILE *out, enum argument_kind kind, uint64_t value)
{
    char path[PATH_MAX];

    if (kind == ARGUMENT_PATH && guest_read_string(value, path, sizeof path) >= 0)
        fprintf(out, "\"%s\"", path);
    else if (kind == ARGUMENT_INT || kind == ARGUMENT_FD || kind == ARGUMENT_DATA_FD)
        fprintf(out, "%d", (int)value);
    else if (kind == ARGUMENT_LONG || kind == ARGUMENT_SIZE)
        fprintf(out, "%ld", (long)value);
    else
        fprintf(out, "%#lx", kind == ARGUMENT_UINT ? (uint32_t)value : value);
}

static void log_call(const struct system_call *call)
{
    const struct syscall_row *row = row_of(call);
    char *arguments = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&arguments, &size);

    for (int i = 0; i < CALL_ARGUMENTS && row->kinds[i]; i++) {
        fputs(i ? ", " : "", out);
        print_argument(out, row->kinds[i], call->arguments[i]);
    }
    fclose(out);
    dprintf(STDERR_FILENO, "[%d %s %lu] %s(%s)\n", current->tid, current->name,
            outcome->instructions, row->name, arguments);
    free(arguments);
}

/* Paths are noted as they are resolved, so only a descriptor has to be named here. */
static void add_to_digest(const struct system_call *call, long result)
{
    const struct syscall_row *row = row_of(call);
    enum digest_kind kind = DIGEST_OTHER;
    int fd = -1;

    for (int i = 0; i < CALL_ARGUMENTS && kind == DIGEST_OTHER; i++) {
        if (row->kinds[i] == ARGUMENT_FD || row->kinds[i] == ARGUMENT_DATA_FD)
            fd = (int)call->arguments[i];
        if (row->kinds[i] == ARGUMENT_DATA_FD)
            kind = DIGEST_CONTENTS;
        else if (row->kinds[i] == ARGUMENT_STATUS_OUT)
            kind = DIGEST_STATUS;
        else if (row->kinds[i] == ARGUMENT_LISTING_OUT)
            kind = DIGEST_LISTING;
    }

    struct file *file = kind == DIGEST_OTHER ? NULL : descriptor_file_or_path(fd);

    digest_end_call(row->name, result, kind, file);
}

void observe_call(const struct system_call *call)
{
    if (settings->debug & DEBUG_SYSCALLS)
        log_call(call);
    if (digest_is_on)
        digest_begin_call();
}

void observe_result(const struct system_call *call, long result)
{
    if (settings->debug & DEBUG_SYSCALLS)
        dprintf(STDERR_FILENO, "[%d] %s = %ld\n", current->tid, row_of(call)->name, result);
    if (digest_is_on)
        add_to_digest(call, result);
}
