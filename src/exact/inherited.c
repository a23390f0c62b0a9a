#include "exact/inherited.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/macros.h"

struct inherited {
    int fd;
    struct exact_input *file; /* null unless it is a file that can only be read */
    bool is_pipe_to_read;
    size_t runs; /* that were given it */
};

static VECTOR(struct inherited) all;

static void add(int fd)
{
    struct stat status;

    /* Our own are close-on-exec. */
    if (fd <= STDERR_FILENO || fcntl(fd, F_GETFD) != 0 || fstat(fd, &status) != 0)
        return;

    int access = fcntl(fd, F_GETFL) & (O_ACCMODE | O_PATH);
    bool is_pipe = S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode);
    struct inherited added = {.fd = fd, .is_pipe_to_read = is_pipe && access != O_WRONLY};

    if (S_ISREG(status.st_mode) && access == O_RDONLY)
        added.file = exact_input_create(fd);
    VECTOR_PUSH(&all, added);
}

static void find_all(void)
{
    static bool are_found;
    struct dirent **entries = NULL;

    if (are_found)
        return;
    are_found = true;
    for (int i = 0, count = scandir("/proc/self/fd", &entries, NULL, versionsort); i < count; i++) {
        add(atoi(entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
}

static bool is_passed(const struct exact_job *job, int fd)
{
    char name[32];

    snprintf(name, sizeof name, "/fd/%d", fd);
    for (char **argument = job->command->argv; *argument; argument++)
        for (const char *at = *argument; (at = strstr(at, name)); at++)
            if (!strspn(at + strlen(name), "0123456789"))
                return true;
    return !job->options.portable;
}

descriptor_list inherited_list(const struct exact_job *job)
{
    descriptor_list passed = {0};

    find_all();
    for (size_t i = 0; i < all.count; i++)
        if (is_passed(job, all.items[i].fd))
            VECTOR_PUSH(&passed, all.items[i].fd);
    return passed;
}

static void close_all_but(const descriptor_list *kept, posix_spawn_file_actions_t *actions)
{
    int highest = STDERR_FILENO;

    for (size_t i = 0; i < kept->count; i++)
        highest = MAX(highest, kept->items[i]);

    bool *is_kept = xcalloc(highest + 1, sizeof *is_kept);

    for (size_t i = 0; i < kept->count; i++)
        is_kept[kept->items[i]] = true;
    for (int fd = STDERR_FILENO + 1; fd < highest; fd++)
        if (!is_kept[fd])
            posix_spawn_file_actions_addclose(actions, fd);
    posix_spawn_file_actions_addclosefrom_np(actions, highest + 1);
    free(is_kept);
}

descriptor_list inherited_pass_on(const struct exact_job *job, const descriptor_list *kept,
                                  posix_spawn_file_actions_t *actions)
{
    descriptor_list open_in_child = inherited_list(job), reopened = {0};

    for (size_t i = 0; i < all.count; i++) {
        struct inherited *inherited = &all.items[i];

        if (is_passed(job, inherited->fd) && inherited->runs++ > 0 && inherited->file) {
            int fd = exact_input_open(inherited->file);

            posix_spawn_file_actions_adddup2(actions, fd, inherited->fd);
            VECTOR_PUSH(&reopened, fd);
        }
    }
    for (size_t i = 0; i < kept->count; i++)
        VECTOR_PUSH(&open_in_child, kept->items[i]);
    close_all_but(&open_in_child, actions);
    free(open_in_child.items);
    return reopened;
}

/* One that was leaked to us is mostly idle, and then every run finds it the same. */
static bool has_data_or_end(int fd)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) > 0;
}

void inherited_add_caveats(const struct exact_job *job, struct result *result)
{
    for (size_t i = 0; i < all.count; i++) {
        const struct inherited *inherited = &all.items[i];
        int fd = inherited->fd;

        if (inherited->is_pipe_to_read && inherited->runs > 1 && is_passed(job, fd) &&
            has_data_or_end(fd))
            result_add_caveat(result, CAVEAT_SHARED_PIPE,
                              "descriptor %d is one pipe for all runs, so what one reads the next "
                              "misses; use a file or standard input, or close it with %d<&-",
                              fd, fd);
    }
}
