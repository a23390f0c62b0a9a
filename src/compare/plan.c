#include "compare/plan.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <paths.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/macros.h"
#include "native/parameters.h"

enum {
    LAST_BYTES = 2000,
    LAST_LINES = 10,
};

void plan_set_samples(struct plan *plan, size_t chosen, size_t first, size_t most, size_t intervals)
{
    plan->first_samples = chosen ?: MIN(first, most);
    plan->most_samples = chosen ?: most;
    plan->criteria.chances =
        MAX(intervals, 1) * stats_count_looks(plan->first_samples, plan->most_samples);
}

void plan_check_exact_events(const struct plan *plan)
{
    const exact_events *events = &plan->exact.events;

    for (size_t i = 0; i < events->count; i++) {
        const char *name = events->items[i].name;

        if (!events->items[i].supported)
            die("'%s' has no exact count; 'steady compare --native' measures it", name);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(events->items[earlier].name, name) == 0)
                die("the event '%s' is listed twice", name);
    }
}

void plan_choose_exact_events(struct plan *plan)
{
    exact_events *events = &plan->exact.events;

    if (events->count == 0)
        exact_events_add(events, "instructions");
    for (size_t i = 0; i < events->count; i++)
        VECTOR_PUSH(&plan->criteria.events, xstrdup(events->items[i].name));
}

static char *with_seed(const char *text, uint64_t seed)
{
    char *number = xasprintf("%" PRIu64, seed);
    parameter_list parameters = {0};

    parameters_add_list(&parameters, "seed", number);

    char *replaced = parameters_substitute(&parameters, 0, text);

    parameters_free(&parameters);
    free(number);
    return replaced;
}

struct command_line plan_command(const struct plan *plan, enum side side, uint64_t seed)
{
    const char *typed = plan->sides[side].command;
    char *text = plan->sides[side].build ? with_seed(typed, seed) : xstrdup(typed);
    struct command_line command = command_line_from_string(text, plan->shell);

    free(command.text);
    free(text);
    command.text = xstrdup(typed);
    return command;
}

int capture_open(void)
{
    FILE *file = tmpfile();
    int fd = file ? fcntl(fileno(file), F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;

    if (fd < 0)
        die_errno("cannot make a temporary file");
    fclose(file);
    return fd;
}

char *capture_last_lines(int fd)
{
    char text[LAST_BYTES];
    off_t size = lseek(fd, 0, SEEK_END);
    ssize_t end = pread(fd, text, sizeof text, MAX(size - LAST_BYTES, 0));
    int lines = 1;

    while (end > 0 && text[end - 1] == '\n')
        end--;

    ssize_t start = end;

    for (; start > 0 && (text[start - 1] != '\n' || ++lines <= LAST_LINES); start--)
        if (!text[start - 1])
            text[start - 1] = '?';
    return end > 0 ? xasprintf("\n%.*s", (int)(end - start), text + start) : xstrdup("");
}

static int spawn_hook(const struct plan *plan, const char *text, int output_fd)
{
    char *const argv[] = {"sh", "-c", (char *)text, NULL};
    posix_spawn_file_actions_t actions;
    pid_t child = 0;
    int wait_status = 0;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, _PATH_DEVNULL, O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDERR_FILENO);
    if (plan->directory)
        posix_spawn_file_actions_addchdir_np(&actions, plan->directory);
    errno = posix_spawn(&child, _PATH_BSHELL, &actions, NULL, argv, environ);
    if (errno || TEMP_FAILURE_RETRY(waitpid(child, &wait_status, 0)) < 0)
        die_errno("cannot run '%s'", text);
    posix_spawn_file_actions_destroy(&actions);
    return shell_status_from_wait(wait_status);
}

static bool run_hook(const struct plan *plan, const char *role, const char *text,
                     struct comparison *comparison)
{
    int capture = capture_open();
    int status = spawn_hook(plan, text, plan->shows_output ? STDERR_FILENO : capture);

    if (status) {
        char *output = capture_last_lines(capture);

        comparison_fail(comparison, "the %s command failed with status %d: %s%s", role, status,
                        text, output);
        free(output);
    }
    close(capture);
    return status == 0;
}

bool plan_get_ready(const struct plan *plan, enum side side, uint64_t seed, struct last_build *last,
                    struct comparison *comparison)
{
    const struct side_plan *own = &plan->sides[side];

    if (own->build &&
        !(last->command && last->seed == seed && strcmp(last->command, own->build) == 0)) {
        char *text = with_seed(own->build, seed);
        bool built = run_hook(plan, "build", text, comparison);

        free(text);
        if (!built)
            return false;
        *last = (struct last_build){own->build, seed};
    }
    return !own->prepare || run_hook(plan, "prepare", own->prepare, comparison);
}
