#include "exact/control.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/macros.h"
#include "base/parse.h"

void control_set_delay(const struct option_use *use)
{
    struct control_options *control = use->target;

    control->engine.delay_ns =
        strcmp(use->value, "-1") == 0 ? -1 : option_duration_ns(use->name, use->value, NS_PER_MS);
}

/* A FIFO is held open as perf holds it, so that no writer waits for a reader. Gives the descriptor.
 */
static int identify(const char *name, bool is_path, struct control_pipe *pipe)
{
    struct stat status;
    int fd = is_path ? open(name, O_RDWR | O_NONBLOCK | O_CLOEXEC)
                     : (int)option_count("a descriptor of --control", name, 3, INT_MAX);

    if (fstat(fd, &status) != 0 || !S_ISFIFO(status.st_mode))
        die("--control: '%s' is no %s", name,
            is_path ? "FIFO that can be opened; make it with mkfifo" : "open pipe");
    *pipe = (struct control_pipe){status.st_dev, status.st_ino};
    return fd;
}

void control_set_pipes(const struct option_use *use)
{
    struct control_options *control = use->target;
    char *copy = xstrdup(use->value), *rest = copy;
    const char *kind = strsep(&rest, ":"), *commands = strsep(&rest, ",");
    bool is_path = strcmp(kind, "fifo") == 0;

    if (!commands || (!is_path && strcmp(kind, "fd") != 0))
        die("--control needs fifo:COMMANDS[,ANSWERS] or fd:COMMANDS[,ANSWERS], not '%s'",
            use->value);
    control->commands_fd = identify(commands, is_path, &control->engine.commands);
    if (rest && *rest)
        identify(rest, is_path, &control->engine.answers);
    free(copy);
}

static bool is_used(const struct control_options *control)
{
    return control->engine.delay_ns || control->commands_fd;
}

static void adjust(struct engine_settings *settings, void *control)
{
    settings->control = ((const struct control_options *)control)->engine;
    settings->probes.is_controlled = true;
}

void control_to_job(const struct control_options *control, struct exact_job *job)
{
    if (!is_used(control))
        return;
    job->options.probes.region = job->options.probes.region ?: MARKED_REGION;
    job->adjust = adjust;
    job->context = (void *)control;
}

void control_describe(const struct control_options *control, result_facts *settings)
{
    char text[32];

    snprintf(text, sizeof text, "%" PRId64, control->engine.delay_ns);
    if (is_used(control))
        result_set_fact(settings, "delay_ns", text);
}

void control_refuse_outsiders(const struct control_options *control)
{
    int unread = 0;

    if (control->commands_fd && ioctl(control->commands_fd, FIONREAD, &unread) == 0 && unread)
        die("--control: a command came from outside the run, at a real time that cannot repeat; "
            "start what sends it within the counted command");
}
