#include "exact/files_read.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/fingerprint.h"
#include "base/path.h"
#include "exact/compiler.h"
#include "result/digest.h"

enum {
    MOST_NAMED = 64,
    MOST_WHOLE_BYTES = 512 << 20, /* which takes about a second */
};

/* The parents of the portable directory stand for the real ones. */
static char *host_path(const struct files_read *files, const char *name)
{
    char alias[] = ENGINE_PORTABLE_DIRECTORY, *real = xstrdup(files->directory), *path = NULL;

    while (!path && *alias) {
        const char *rest = path_within(name, alias);

        path = rest ? xasprintf("%s%s", real, rest) : NULL;
        *strrchr(alias, '/') = '\0';
        *(strrchr(real, '/') ?: real) = '\0';
    }
    free(real);
    return path ?: xstrdup(name);
}

static struct file_read *file_named(struct files_read *files, const char *name)
{
    uint32_t index = index_map_intern(&files->indexes, fingerprint_add_text(0, name), 0);

    if (index == files->files.count)
        VECTOR_PUSH(&files->files,
                    (struct file_read){.name = xstrdup(name), .path = host_path(files, name)});
    return &files->files.items[index];
}

static void add_record(struct files_read *files, const struct digest_record *record)
{
    bool is_file = *record->name == '/';

    if (is_file && (record->kind == DIGEST_CONTENTS || record->kind == DIGEST_STATUS)) {
        struct file_read *file = file_named(files, record->name);

        /* A status starts with the size. The rest differs between any two checkouts. */
        file->seen = fingerprint_add(file->seen, record->seen, strcspn(record->seen, ","));
        file->was_read |= record->kind == DIGEST_CONTENTS;
        file->was_mapped |= strcmp(record->call, "map") == 0;
    } else if (record->kind == DIGEST_NAME) {
        files->seen_elsewhere =
            fingerprint_add(files->seen_elsewhere, &record->result, sizeof record->result);
    } else if (record->kind == DIGEST_LISTING || record->kind == DIGEST_NETWORK ||
               (record->kind == DIGEST_STREAM && strcmp(record->name, "standard input") == 0)) {
        files->seen_elsewhere = fingerprint_add_text(files->seen_elsewhere, record->seen);
    }
}

/* A run that is killed may leave half a line. */
static void read_digest(FILE *stream, void *context)
{
    struct digest_record record;

    while (fgets(record.line, sizeof record.line, stream)) {
        if (strncmp(record.line, DIGEST_CHANGED, strlen(DIGEST_CHANGED)) == 0) {
            *strchrnul(record.line, '\n') = '\0';
            file_named(context, record.line + strlen(DIGEST_CHANGED))->was_changed = true;
        } else if (digest_parse_record(&record)) {
            add_record(context, &record);
        }
    }
}

struct files_read *files_read_watch(struct exact_job *job)
{
    struct files_read *files = xcalloc(1, sizeof *files);
    char *program = path_search(job->command->argv[0]);

    files->directory = path_resolve(".", job->directory ?: ".");
    files->program = path_resolve(files->directory, program ?: ".");
    free(program);
    drain_start(&files->drain, read_digest, files);
    job->digest_fd = files->drain.fd;
    job->digest_only_names_maps = true;
    return files;
}

void files_read_finish(struct files_read *files)
{
    drain_finish(&files->drain);
}

bool files_read_is_system(const char *path)
{
    return fnmatch("/@(usr|bin|sbin|lib|lib64|etc)/*", path, FNM_EXTMATCH) == 0 &&
           !path_within(path, "/usr/src") && !path_within(path, "/usr/local/src");
}

/* A suite's benchmarks mostly read the same files. */
bool files_read_fingerprint(const char *path, uint64_t *fingerprint)
{
    static struct index_map versions;
    static VECTOR(uint64_t) known;
    struct stat status;

    if (fnmatch("/@(proc|sys)/*", path, FNM_EXTMATCH) == 0 || stat(path, &status) != 0 ||
        !S_ISREG(status.st_mode))
        return false;

    uint32_t index = index_map_intern(&versions, fingerprint_version(&status), 0);

    if (index == known.count)
        VECTOR_PUSH(&known, fingerprint_file_sample(path));
    *fingerprint = known.items[index];
    return true;
}

bool files_read_fingerprint_whole(const char *path, uint64_t *fingerprint)
{
    struct stat status;

    if (stat(path, &status) == 0 && status.st_size > FINGERPRINT_WHOLE_BYTES)
        return status.st_size <= MOST_WHOLE_BYTES && fingerprint_file(path, fingerprint);
    files_read_fingerprint(path, fingerprint);
    return true;
}

static void describe_file(result_facts *inputs, const char *name, uint64_t fingerprint)
{
    char *fact = xasprintf(RESULT_FILE_INPUT "%s", name);

    result_set_fingerprint(inputs, fact, fingerprint);
    free(fact);
}

/* How far the path goes along with the directory, in whole names. */
static size_t nearness(const char *path, const char *directory)
{
    size_t names = 0, at = 0;

    for (; directory[at] && path[at] == directory[at]; at++)
        names += path[at] == '/';
    return names + (!directory[at] && path[at] == '/');
}

/* Libraries, and then the project's files ahead of those of an interpreter that lies elsewhere. */
static int order_by_interest(const void *left, const void *right, void *directory)
{
    const struct file_read *one = left, *other = right;

    if (one->was_mapped != other->was_mapped)
        return other->was_mapped - one->was_mapped;
    return (int)nearness(other->path, directory) - (int)nearness(one->path, directory)
               ?: strcmp(one->path, other->path);
}

/* Of the system's files only libraries are named, or a baseline would be mostly locale files. */
void files_read_describe(struct files_read *files, result_facts *inputs)
{
    uint64_t system = 0, others = 0, fingerprint = 0;
    size_t named = 0;

    files_read_finish(files);
    if (files->files.count)
        qsort_r(files->files.items, files->files.count, sizeof *files->files.items,
                order_by_interest, files->directory);
    for (size_t i = 0; i < files->files.count; i++) {
        const struct file_read *file = &files->files.items[i];
        bool is_system = files_read_is_system(file->path);
        bool is_library = fnmatch("lib*.so?(.*)", basename(file->path), FNM_EXTMATCH) == 0;

        if (file->was_mapped && !is_system)
            compiler_describe(file->path, inputs);
        if (!file->was_read || file->was_changed || strcmp(file->path, files->program) == 0 ||
            !files_read_fingerprint(file->path, &fingerprint))
            continue;
        if (is_system && !is_library) {
            system += fingerprint;
        } else if (named++ >= MOST_NAMED) {
            others += fingerprint;
        } else {
            char *name = is_system ? xstrdup(file->path) : path_from(files->directory, file->path);

            describe_file(inputs, name, fingerprint);
            free(name);
        }
    }
    if (system)
        describe_file(inputs, "(the system's other files)", system);
    if (others)
        describe_file(inputs, "(further files)", others);
}

void files_read_free(struct files_read *files)
{
    if (!files)
        return;
    files_read_finish(files);
    for (size_t i = 0; i < files->files.count; i++) {
        free(files->files.items[i].name);
        free(files->files.items[i].path);
    }
    free(files->files.items);
    index_map_free(&files->indexes);
    free(files->directory);
    free(files->program);
    free(files);
}
