#include "result/sources.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fingerprint.h"
#include "base/macros.h"

#define MOST_BYTES (64 * MIB)

static bool is_later(struct timespec one, struct timespec other)
{
    return one.tv_sec != other.tv_sec ? one.tv_sec > other.tv_sec : one.tv_nsec > other.tv_nsec;
}

static void split_lines(struct source *source)
{
    for (char *rest = source->text; rest && *rest;) {
        char *line = strsep(&rest, "\n");

        line[strcspn(line, "\r")] = '\0';
        VECTOR_PUSH(&source->lines, line);
    }
}

static struct source *read_source(const char *path, const char *program)
{
    struct source *source = xcalloc(1, sizeof *source);
    struct stat status, built;
    bool is_text =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) && (size_t)status.st_size <= MOST_BYTES;
    int fd = is_text ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;

    if (fd < 0)
        return source;
    source->text = xcalloc(status.st_size + 1, 1);
    if (read(fd, source->text, status.st_size) == status.st_size) {
        source->fingerprint = fingerprint_bulk(source->text, status.st_size);
        source->is_newer = stat(program, &built) == 0 && is_later(status.st_mtim, built.st_mtim);
        split_lines(source);
    }
    close(fd);
    return source;
}

const struct source *sources_get(struct sources *sources, const char *path, const char *program)
{
    uint32_t index = index_map_intern(&sources->indexes, fingerprint_add_text(0, path), 0);

    if (index == sources->files.count)
        VECTOR_PUSH(&sources->files, read_source(path, program));
    return sources->files.items[index];
}

void sources_free(struct sources *sources)
{
    for (size_t i = 0; i < sources->files.count; i++) {
        free(sources->files.items[i]->text);
        free(sources->files.items[i]->lines.items);
        free(sources->files.items[i]);
    }
    free(sources->files.items);
    index_map_free(&sources->indexes);
}
