/* /proc/PID and /proc/PID/task/TID. A process may be gone by the time that its file is read. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/fs/fs.h"
#include "engine/fs/synthetic/proc_status.h"
#include "engine/io/descriptors.h"
#include "engine/io/directories.h"
#include "engine/io/pidfd.h"
#include "engine/machine/model.h"
#include "engine/task/family.h"
#include "engine/task/remote.h"
#include "engine/task/rows.h"

static struct thread *find_any_thread(int tid)
{
    const struct process *outside = thread_find(tid) ? NULL : process_find_outside(tid);

    return outside ? outside->leader : thread_find(tid);
}

struct thread *subject_thread(const struct subject *subject)
{
    return find_any_thread(subject->tid ?: subject->pid);
}

static const struct image *subject_image(const struct subject *subject)
{
    const struct thread *thread = subject_thread(subject);

    return thread ? thread->process->image : NULL;
}

static bool is_current(const struct subject *subject)
{
    return subject->pid == current->process->pid;
}

/* As on Linux, any thread's id finds a directory, though only those of processes are listed. */
static bool select_process(struct subject *subject, int number)
{
    const struct thread *thread = find_any_thread(number);

    if (!thread)
        return false;
    subject->pid = thread->process->pid;
    subject->tid = number == subject->pid ? 0 : number;
    return true;
}

static void each_process(const struct subject *subject, void (*offer)(int, void *), void *context)
{
    (void)subject;
    offer(MODEL_INIT_PID, context);
    offer(MODEL_PARENT_PID, context);
    LIST_FOR_EACH(struct process, process, process_list(), in_run)
        offer(process->pid, context);
}

static bool select_thread(struct subject *subject, int number)
{
    const struct thread *thread = find_any_thread(number);

    subject->tid = number;
    return thread && thread->process->pid == subject->pid;
}

static void each_thread(const struct subject *subject, void (*offer)(int, void *), void *context)
{
    struct process *process = process_find(subject->pid) ?: process_find_outside(subject->pid);

    if (!process)
        return;
    offer(process->pid, context);
    LIST_FOR_EACH(struct thread, thread, &process->threads, in_process)
        if (thread->tid != process->pid)
            offer(thread->tid, context);
}

static const struct descriptor_table *subject_descriptors(const struct subject *subject)
{
    const struct thread *thread = subject_thread(subject);

    return thread ? thread->descriptors : NULL;
}

static struct file *subject_file(const struct subject *subject)
{
    const struct descriptor_table *table = subject_descriptors(subject);

    return table ? descriptors_get(table, subject->number) : NULL;
}

static bool select_descriptor(struct subject *subject, int number)
{
    subject->number = number;
    return subject_file(subject) != NULL;
}

static void each_descriptor(const struct subject *subject, void (*offer)(int, void *),
                            void *context)
{
    const struct descriptor_table *table = subject_descriptors(subject);

    synthetic_offer_below(table ? descriptors_size(table) : 0, offer, context);
}

const struct numbering process_numbering = {select_process, each_process};
static const struct numbering thread_numbering = {select_thread, each_thread};
static const struct numbering descriptor_numbering = {select_descriptor, each_descriptor};

static void print_file_name(FILE *out, struct file *file)
{
    if (!file)
        return;
    if (file->path)
        fputs(file->path, out);
    else if (!(file->mode & S_IFMT))
        fprintf(out, "anon_inode:%s", file->ops->name);
    else
        fprintf(out, "%s:[%lu]", file->ops->name, file->inode);
}

static void print_descriptor_link(FILE *out, const struct subject *subject)
{
    print_file_name(out, subject_file(subject));
}

static void print_descriptor_info(FILE *out, const struct subject *subject)
{
    struct file *file = subject_file(subject);

    if (!file)
        return;
    bool closes = descriptors_closes_on_exec(subject_descriptors(subject), subject->number);
    long position = file->flags & O_PATH ? 0 : file_seek(file, 0, SEEK_CUR);

    fprintf(out, "pos:\t%ld\nflags:\t0%o\nmnt_id:\t2\nino:\t%lu\n", MAX(position, 0),
            file->flags | (closes ? O_CLOEXEC : 0), file->inode);
    if (pidfd_process(file)) {
        int pid = pidfd_process(file)->state == PROCESS_REAPED ? -1 : pidfd_process(file)->pid;

        fprintf(out, "Pid:\t%d\nNSpid:\t%d\n", pid, pid);
    }
}

static struct file *working_directory(const struct subject *subject)
{
    const struct thread *thread = subject_thread(subject);

    return thread && thread->directories ? thread->directories->working : NULL;
}

static void print_working_directory(FILE *out, const struct subject *subject)
{
    print_file_name(out, working_directory(subject));
}

static struct file *executable(const struct subject *subject)
{
    const struct image *image = subject_image(subject);

    return image ? image->file : NULL;
}

static void print_executable(FILE *out, const struct subject *subject)
{
    print_file_name(out, executable(subject));
}

/* Null if the process has no memory any more. */
static const struct thread *subject_memory(const struct subject *subject)
{
    const struct thread *thread = subject_thread(subject);

    return thread ? remote_thread(thread->process) : NULL;
}

/* Returns the last byte. */
static char print_memory(FILE *out, const struct thread *thread, guest_addr start, guest_addr end,
                         bool stops_at_nul)
{
    char page[PAGE_BYTES], last = '\0';

    for (size_t size; start < end &&
                      (!stops_at_nul || last || start == thread->process->image->environment_start);
         start += size) {
        size = MIN(end - start, PAGE_BYTES - start % PAGE_BYTES);
        if (!remote_read(thread, start, page, size, false))
            break;
        if (stops_at_nul)
            size = MIN(size, strnlen(page, size) + 1);
        fwrite(page, 1, size, out);
        last = page[size - 1];
    }
    return last;
}

static long transfer_memory(const struct subject *subject, struct transfer *transfer,
                            uint64_t offset, bool writes)
{
    const struct thread *thread = subject_memory(subject);
    char page[PAGE_BYTES];
    size_t done = 0;

    if (thread && !is_current(subject) &&
        !credentials_may_inspect(&thread->process->credentials, CAP_SYS_PTRACE))
        return -EACCES;
    for (size_t size; thread && done < transfer->size; done += size) {
        size = MIN(transfer->size - done, PAGE_BYTES - (offset + done) % PAGE_BYTES);
        if (writes && transfer_get(transfer, page, size) < 0)
            return -EFAULT;
        if (!(writes ? remote_write(thread, offset + done, page, size, true)
                     : remote_read(thread, offset + done, page, size, true)))
            return done ? (long)done : -EIO;
        if (!writes && transfer_put(transfer, page, size) < 0)
            return -EFAULT;
    }
    return (long)done;
}

/* A title that has overwritten the end of the arguments runs on into the environment. */
static void print_command_line(FILE *out, const struct subject *subject)
{
    const struct thread *thread = subject_memory(subject);
    const struct image *image = subject_image(subject);

    if (process_is_outside(subject->pid))
        fprintf(out, "%s%c", subject_thread(subject)->name, '\0');
    else if (thread && image &&
             print_memory(out, thread, image->arguments_start, image->arguments_end, false))
        print_memory(out, thread, image->environment_start, image->environment_end, true);
}

static void print_environment(FILE *out, const struct subject *subject)
{
    const struct image *image = subject_image(subject);

    if (image && subject_memory(subject))
        print_memory(out, subject_memory(subject), image->environment_start, image->environment_end,
                     false);
}

enum {
    MOST_OOM_SCORE = 1000,
    LEAST_OOM_LEVEL = -17,
    MOST_OOM_LEVEL = 15,
};

static int oom_score(const struct subject *subject)
{
    return subject_thread(subject) ? subject_thread(subject)->process->options.oom_score_adjustment
                                   : 0;
}

static void print_oom_score(FILE *out, const struct subject *subject)
{
    fprintf(out, "%d\n", oom_score(subject));
}

static void print_oom_level(FILE *out, const struct subject *subject)
{
    fprintf(out, "%d\n",
            MIN(oom_score(subject) * -LEAST_OOM_LEVEL / MOST_OOM_SCORE, MOST_OOM_LEVEL));
}

static long store_oom(const struct subject *subject, const char *text, long least, long most)
{
    char *end;
    long value = strtol(text, &end, 0);

    if (end == text || end[strspn(end, " \t\n")] || value < least || value > most)
        return -EINVAL;
    if (!subject_thread(subject))
        return -ESRCH;
    if (value < 0 && !credentials_capable(CAP_SYS_RESOURCE))
        return -EACCES;
    subject_thread(subject)->process->options.oom_score_adjustment =
        value == most ? MOST_OOM_SCORE : value * MOST_OOM_SCORE / -least;
    return 0;
}

static long store_oom_score(const struct subject *subject, const char *text)
{
    return store_oom(subject, text, -MOST_OOM_SCORE, MOST_OOM_SCORE);
}

static long store_oom_level(const struct subject *subject, const char *text)
{
    return store_oom(subject, text, LEAST_OOM_LEVEL, MOST_OOM_LEVEL);
}

static void print_auxiliary_vector(FILE *out, const struct subject *subject)
{
    const struct image *image = subject_image(subject);

    if (image)
        fwrite(image->auxiliary_vector, 1, image->auxiliary_bytes, out);
}

static void print_thread_name(FILE *out, const struct subject *subject)
{
    const struct thread *thread = subject_thread(subject);

    if (thread)
        fprintf(out, "%s\n", thread->name);
}

static long store_thread_name(const struct subject *subject, const char *text)
{
    struct thread *thread = subject_thread(subject);

    if (!thread || thread->exited || !is_current(subject))
        return -EINVAL;
    memset(thread->name, 0, sizeof thread->name);
    memcpy(thread->name, text, strnlen(text, sizeof thread->name - 1));
    rows_rename(thread);
    return 0;
}

static void print_children(FILE *out, const struct subject *subject)
{
    struct thread *thread = subject_thread(subject);

    if (thread)
        LIST_FOR_EACH(struct process, child, &thread->children, in_parent_thread)
            fprintf(out, "%d ", child->pid);
}

#define IDENTITY_MAP "         0          0 4294967295\n"

static const struct synthetic_entry descriptor_entries[] = {
    {"", S_IFLNK | 0700, &descriptor_numbering, .print = print_descriptor_link,
     .target = subject_file},
    {0},
};

const struct synthetic_entry task_entries[] = {
    PRINTED("auxv", print_auxiliary_vector),
    FIXED("cgroup", "0::/\n"),
    PRINTED("children", print_children),
    {"clear_refs", S_IFREG | 0600, .text = ""},
    PRINTED("cmdline", print_command_line),
    {"comm", S_IFREG | 0644, .print = print_thread_name, .store = store_thread_name},
    FIXED("cpuset", "/\n"),
    {"cwd", S_IFLNK | 0777, .print = print_working_directory, .target = working_directory},
    PRINTED("environ", print_environment),
    {"exe", S_IFLNK | 0777, .print = print_executable, .target = executable},
    DIRECTORY_OF("fd", descriptor_entries),
    DIRECTORY("fdinfo",
              {"", S_IFREG | 0444, &descriptor_numbering, .print = print_descriptor_info}),
    FIXED("gid_map", IDENTITY_MAP),
    FIXED("io", "rchar: 0\nwchar: 0\nsyscr: 0\nsyscw: 0\nread_bytes: 0\nwrite_bytes: 0\n"
                "cancelled_write_bytes: 0\n"),
    PRINTED("limits", print_task_limits),
    FIXED("loginuid", "4294967295"),
    PRINTED("maps", print_maps),
    {"mem", S_IFREG | 0600, .transfer = transfer_memory},
    PRINTED("mountinfo", print_mountinfo),
    PRINTED("mounts", print_mounts),
    DIRECTORY_OF("net", proc_net_entries),
    {"oom_adj", S_IFREG | 0644, .print = print_oom_level, .store = store_oom_level},
    FIXED("oom_score", "0\n"),
    {"oom_score_adj", S_IFREG | 0644, .print = print_oom_score, .store = store_oom_score},
    LINK("root", "/"),
    PRINTED("schedstat", print_task_schedstat),
    FIXED("sessionid", "4294967295"),
    FIXED("setgroups", "allow\n"),
    PRINTED("smaps", print_smaps),
    PRINTED("smaps_rollup", print_smaps_rollup),
    PRINTED("stat", print_task_stat),
    PRINTED("statm", print_task_statm),
    PRINTED("status", print_task_status),
    FIXED("uid_map", IDENTITY_MAP),
    FIXED("wchan", "0"),
    ABSENT("attr"),
    ABSENT("ns"),
    ABSENT("numa_maps"),
    {0},
};

static const struct synthetic_entry thread_entries[] = {
    NUMBERED("", thread_numbering, task_entries), {0}};

/* Programs count their threads by this. */
static long stat_threads(const struct subject *subject, struct stat *status)
{
    const struct thread *thread = subject_thread(subject);

    status->st_nlink =
        2 + (thread ? thread->process->thread_count + thread->process->leader->exited : 0);
    return 0;
}

const struct synthetic_entry process_entries[] = {
    {"coredump_filter", S_IFREG | 0644, .text = "00000033\n"},
    {"task", S_IFDIR | 0555, .children = thread_entries, .stat = stat_threads},
    {0},
};
