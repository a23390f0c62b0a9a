#include "report/trace/compressed.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "base/output_file.h"

enum {
    MOST_THREADS = 16 /* each takes about 70 MiB */
};

struct compressed_file {
    struct output_file *output;
    struct archive *archive;
    bool is_discarded;
};

static const struct filter {
    const char *suffix;
    int (*add)(struct archive *archive);
    const char *options;
    const char *parallel_options; /* or null */
} filters[] = {
    {".gz", archive_write_add_filter_gzip, "!timestamp,compression-level=1", NULL},
    /* A thread's block must hold several turns of a program's loops: level 3 is no slower than 1.
     */
    {".xz", archive_write_add_filter_xz, "compression-level=1", "compression-level=3"},
    {".zst", archive_write_add_filter_zstd, "compression-level=3", NULL},
    {".bz2", archive_write_add_filter_bzip2, "", NULL},
};

static la_ssize_t write_output(struct archive *archive, void *context, const void *data,
                               size_t bytes)
{
    const struct compressed_file *file = context;

    (void)archive;
    if (!file->is_discarded && fwrite(data, 1, bytes, file->output->stream) != bytes)
        die_errno("cannot write '%s'", file->output->path);
    return (la_ssize_t)bytes;
}

static void check(const struct compressed_file *file, bool succeeded)
{
    if (!succeeded)
        die("cannot compress '%s': %s", file->output->path, archive_error_string(file->archive));
}

/* One thread would give other bytes than any greater number does. */
static void add_filter(const struct compressed_file *file, const struct filter *filter,
                       bool is_among_many)
{
    long threads = MIN(MAX(sysconf(_SC_NPROCESSORS_ONLN), 2), MOST_THREADS);
    char *options = filter->parallel_options && !is_among_many
                        ? xasprintf("%s,threads=%ld", filter->parallel_options, threads)
                        : xstrdup(filter->options);

    check(file, filter->add(file->archive) == ARCHIVE_OK &&
                    archive_write_set_options(file->archive, options) == ARCHIVE_OK);
    free(options);
}

struct compressed_file *compressed_open(const char *path, bool is_among_many)
{
    struct compressed_file *file = xcalloc(1, sizeof *file);
    struct archive_entry *entry = archive_entry_new();
    const char *suffix = strrchr(path, '.');

    *file = (struct compressed_file){output_file_open(path), archive_write_new(), false};
    for (size_t i = 0; suffix && i < COUNT_OF(filters); i++)
        if (strcmp(suffix, filters[i].suffix) == 0)
            add_filter(file, &filters[i], is_among_many);
    archive_entry_set_filetype(entry, AE_IFREG);
    check(file,
          archive_write_set_format_raw(file->archive) == ARCHIVE_OK &&
              archive_write_set_bytes_per_block(file->archive, 0) == ARCHIVE_OK &&
              archive_write_open(file->archive, file, NULL, write_output, NULL) == ARCHIVE_OK &&
              archive_write_header(file->archive, entry) == ARCHIVE_OK);
    archive_entry_free(entry);
    return file;
}

void compressed_write(struct compressed_file *file, const void *data, size_t bytes)
{
    check(file, archive_write_data(file->archive, data, bytes) == (la_ssize_t)bytes);
}

void compressed_finish(struct compressed_file *file)
{
    check(file, archive_write_close(file->archive) == ARCHIVE_OK);
    archive_write_free(file->archive);
    file->archive = NULL;
}

void compressed_commit(struct compressed_file *file)
{
    output_file_commit(file->output);
    free(file);
}

void compressed_discard(struct compressed_file *file)
{
    file->is_discarded = true;
    archive_write_free(file->archive);
    output_file_discard(file->output);
    free(file);
}
