#include "engine/io/digest.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/fingerprint.h"
#include "base/random.h"
#include "engine/io/descriptors.h"
#include "engine/machine/outcome.h"
#include "engine/machine/settings.h"
#include "engine/memory/shared.h"
#include "engine/task/process.h"

enum {
    BUFFER_BYTES = 64 * KIB,
    FIELD_BYTES = 128,
};

/* All set before any fork. */
bool digest_is_on;
static int output_fd;
static struct {
    const struct file *file; /* not held: the inode tells it from a later one at its address */
    uint64_t inode;
} streams[3];
static struct {
    size_t used;
    uint64_t last_changed; /* a fingerprint of the path */
    char text[BUFFER_BYTES];
} * buffer;

static void add_byte(struct digest_bytes *sum, unsigned char byte)
{
    sum->last_word |= (uint64_t)byte << 8 * (sum->count % sizeof sum->last_word);
    if (++sum->count % sizeof sum->last_word == 0) {
        sum->hash = random_mix(sum->hash ^ sum->last_word) + 1;
        sum->last_word = 0;
    }
}

static void add_bytes(struct digest_bytes *sum, const unsigned char *next, size_t size)
{
    uint64_t word;

    for (; size > 0 && sum->count % sizeof word; size--)
        add_byte(sum, *next++);
    for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        sum->hash = random_mix(sum->hash ^ word) + 1;
        sum->count += sizeof word;
    }
    for (; size > 0; size--)
        add_byte(sum, *next++);
}

static uint64_t final_value(const struct digest_bytes *sum)
{
    return sum->count ? fingerprint_add(0, sum, sizeof *sum) : 0;
}

static void note_seen(const void *bytes, size_t size)
{
    add_bytes(&current->digest.seen, bytes, size);
}

void digest_init(int host_fd)
{
    if (!host_fd)
        return;
    fcntl(host_fd, F_SETFD, FD_CLOEXEC);
    output_fd = host_fd;
    buffer = shared_alloc(sizeof *buffer);
    guest_write_observer = note_seen;
    digest_is_on = true;
}

void digest_name_streams(void)
{
    for (int fd = 0; fd < (int)COUNT_OF(streams); fd++) {
        streams[fd].file = descriptor_file(fd);
        streams[fd].inode = streams[fd].file ? streams[fd].file->inode : 0;
    }
}

static const char *stream_name(const struct file *file)
{
    static const char *const NAMES[] = {"standard input", "standard output", "standard error"};

    for (size_t i = 0; file && i < COUNT_OF(streams); i++)
        if (file == streams[i].file && file->inode == streams[i].inode)
            return NAMES[i];
    return NULL;
}

static void flush(void)
{
    for (size_t done = 0; done < buffer->used;) {
        long written = write(output_fd, buffer->text + done, buffer->used - done);

        if (written < 0)
            die_errno("cannot write the digest (TMPDIR chooses its place)");
        done += written;
    }
    buffer->used = 0;
}

void digest_finish(void)
{
    if (digest_is_on && outcome->end == END_EXITED)
        flush();
}

/* Adds a field that came from the guest, and what ends it. */
static void put_text(const char *text, char end)
{
    for (size_t i = 0; text[i] && i < DIGEST_NAME_BYTES - 1; i++)
        buffer->text[buffer->used++] = (char)((unsigned char)text[i] < ' ' ? '?' : text[i]);
    buffer->text[buffer->used++] = end;
    if (end == '\n' && BUFFER_BYTES - buffer->used < DIGEST_LINE_BYTES)
        flush();
}

static void put_record(const char *call, long result, const char *seen, uint64_t sent,
                       enum digest_kind kind, const char *name)
{
    static const char *const KINDS[] = {DIGEST_KIND_NAMES};

    buffer->used += sprintf(buffer->text + buffer->used, "%lu\t%d\t%d\t%s\t%ld\t%s\t%lx\t%s\t",
                            outcome->instructions, current->process->pid, current->tid, call,
                            result, seen, sent, KINDS[kind]);
    put_text(current->name, '\t');
    put_text(name, '\n');
}

void digest_begin_call(void)
{
    shared_free(current->digest.path);
    shared_free(current->digest.status);
    current->digest = (struct digest_call){0};
}

void digest_end_call(const char *call, long result, enum digest_kind kind, struct file *file)
{
    const struct digest_call *met = &current->digest;
    const char *name = "";
    char seen[FIELD_BYTES];

    if (met->path) {
        name = met->path;
        kind = kind == DIGEST_STATUS ? kind : DIGEST_NAME;
    } else if (stream_name(file)) {
        name = stream_name(file);
        kind = kind == DIGEST_STATUS ? kind : DIGEST_STREAM;
    } else if (file && S_ISSOCK(file->mode) && settings->host_network) {
        kind = DIGEST_NETWORK;
    } else if (file && file->path) {
        name = file->path;
    } else if (kind != DIGEST_STATUS) {
        kind = DIGEST_OTHER;
    }
    snprintf(seen, sizeof seen, "%lx", final_value(&met->seen));
    put_record(call, result, kind == DIGEST_STATUS && met->status ? met->status : seen,
               final_value(&met->sent), kind, name);
    digest_begin_call();
}

void digest_note_moved(const void *bytes, size_t size, bool was_written)
{
    add_bytes(was_written ? &current->digest.sent : &current->digest.seen, bytes, size);
}

void digest_note_path(const char *path)
{
    if (!current->digest.path)
        current->digest.path = shared_strdup(path);
}

void digest_note_status(const struct stat *status)
{
    char text[FIELD_BYTES];

    if (current->digest.status)
        return;
    snprintf(text, sizeof text, "size %ld, mode %o, owner %u:%u, links %lu, mtime %ld.%09ld",
             status->st_size, status->st_mode, status->st_uid, status->st_gid, status->st_nlink,
             status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
    current->digest.status = shared_strdup(text);
}

void digest_note_mapped(const char *path, uint64_t fingerprint)
{
    char seen[FIELD_BYTES];

    snprintf(seen, sizeof seen, "%lx", fingerprint);
    put_record("map", 0, seen, 0, DIGEST_CONTENTS, path);
}

void digest_note_changed(const char *path)
{
    uint64_t fingerprint = fingerprint_add(0, path, strlen(path));

    if (fingerprint == buffer->last_changed)
        return;
    buffer->last_changed = fingerprint;
    buffer->used = stpcpy(buffer->text + buffer->used, DIGEST_CHANGED) - buffer->text;
    put_text(path, '\n');
}

uint64_t digest_of_file(int host_fd)
{
    static unsigned char chunk[64 * KIB];
    struct digest_bytes sum = {0};

    if (settings->digest_only_names_maps)
        return 0;
    for (long size; (size = pread(host_fd, chunk, sizeof chunk, (off_t)sum.count)) > 0;)
        add_bytes(&sum, chunk, size);
    return final_value(&sum);
}
