#include "engine/io/control.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "engine/io/channel.h"
#include "engine/io/pipe.h"
#include "engine/machine/outcome.h"
#include "engine/machine/settings.h"
#include "engine/memory/shared.h"
#include "engine/probes/regions.h"

static RUN_SHARED struct file *answers[2]; /* the ends of a pipe */
static RUN_SHARED struct alarm delay;
static RUN_SHARED char command[64];
static RUN_SHARED size_t command_length;

static void end_delay(struct alarm *alarm)
{
    (void)alarm;
    regions_mark_all(true);
}

void control_init(void)
{
    int64_t delay_ns = settings->control.delay_ns;

    if (settings->probes.is_controlled && !delay_ns)
        regions_mark_all(true);
    if (delay_ns > 0)
        alarm_set(&delay, clock_deadline_after(delay_ns), end_delay);
}

static struct file *answer_end(int which)
{
    if (!answers[0])
        pipe_create(O_NONBLOCK, answers);
    return answers[which];
}

/* perf's answer has its NUL too. Those that nobody reads are dropped once the pipe is full. */
static void obey(void)
{
    char answer[] = "ack\n";
    struct transfer transfer;
    struct iovec part;

    command[command_length] = '\0';
    command_length = 0;
    if (strcmp(command, "enable") == 0 || strcmp(command, "disable") == 0)
        regions_mark_all(*command == 'e');
    else if (strcmp(command, "ping") != 0)
        outcome_refuse("--control: the command '%s' is unknown; there are enable, disable and ping",
                       command);
    transfer_from_engine(&transfer, &part, answer, sizeof answer);
    transfer.nonblocking = true;
    answer_end(1)->ops->write(answer_end(1), &transfer);
}

/* As for perf, a command ends with a newline, a NUL, or the write. */
static long take_commands(struct file *file, struct transfer *transfer)
{
    char next;
    long count;

    (void)file;
    while ((count = transfer_get(transfer, &next, 1)) > 0) {
        if (next && next != '\n' && command_length < sizeof command - 1)
            command[command_length++] = next;
        else if (command_length)
            obey();
    }
    if (command_length)
        obey();
    return count_or_error(transfer->done, count);
}

static void destroy(struct file *file)
{
    shared_free(file);
}

static struct file *open_commands(struct file *sibling, int flags)
{
    static const struct file_ops ops = {
        .name = "pipe", .write = take_commands, .reopen = open_commands, .destroy = destroy};
    struct file *file = shared_alloc(sizeof *file);

    (void)sibling;
    file_init(file, &ops, flags & (O_ACCMODE | O_NONBLOCK | O_APPEND), S_IFIFO | 0600);
    return file;
}

static bool is_pipe(const struct stat *status, const struct control_pipe *pipe)
{
    return S_ISFIFO(status->st_mode) && pipe->inode && status->st_dev == pipe->device &&
           status->st_ino == pipe->inode;
}

struct file *control_open(const struct stat *host_status, int flags)
{
    if (is_pipe(host_status, &settings->control.commands))
        return open_commands(NULL, flags);
    if (is_pipe(host_status, &settings->control.answers))
        return answer_end(0)->ops->reopen(answer_end(0), flags);
    return NULL;
}
