#include "exact/outputs.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/macros.h"

static struct output_state {
    bool is_known, appends;
    off_t position, size;
} first[STDERR_FILENO + 1];

static struct output_state look_at(int fd)
{
    struct stat status;

    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return (struct output_state){0};
    return (struct output_state){true, fcntl(fd, F_GETFL) & O_APPEND, lseek(fd, 0, SEEK_CUR),
                                 status.st_size};
}

static int64_t growth_of(int fd)
{
    struct output_state now = look_at(fd);

    if (!first[fd].is_known) {
        first[fd] = now;
        return 0;
    }
    if (!now.appends)
        return MAX(now.position - first[fd].position, 0);

    int64_t growth = MAX(now.size - first[fd].size, 0);

    lseek(fd, first[fd].position + growth, SEEK_SET); /* which moves no write */
    return growth;
}

void outputs_to_settings(const struct exact_job *job, struct engine_settings *settings)
{
    settings->output_origins[STDOUT_FILENO] = job->output_fd ? 0 : growth_of(STDOUT_FILENO);
    settings->output_origins[STDERR_FILENO] = job->error_fd ? 0 : growth_of(STDERR_FILENO);
}

const char *outputs_describe_file(int fd)
{
    bool is_own = fd == STDOUT_FILENO || fd == STDERR_FILENO;
    struct output_state state = is_own && first[fd].is_known ? first[fd] : look_at(fd);

    if (state.appends)
        return state.size ? "appended file, not empty" : "appended file";
    return is_own && state.size ? "file, not empty" : "file";
}
