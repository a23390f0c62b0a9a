#include "compare/git.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/capture.h"
#include "base/interrupt.h"
#include "base/macros.h"
#include "base/output_file.h"
#include "base/path.h"

#define FOR_EACH_RECORD(record, list)                                                              \
    for (char *record = list; *record; record += strlen(record) + 1)

/* What git says ends up in memory anyway, so it needs no place on a disk. */
static int open_buffer(void)
{
    int fd = memfd_create("git", MFD_CLOEXEC);

    if (fd < 0)
        die_errno("cannot make room for git's output");
    return fd;
}

char *git_ask(const char *directory, bool must_work, const char *const *words)
{
    const char *const start[] = {
        "git", "-C", directory, "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false"};
    int output = open_buffer(), errors = open_buffer(), status = -1;
    posix_spawn_file_actions_t actions;
    text_list argv = {0};
    pid_t child = 0;

    for (size_t i = 0; i < COUNT_OF(start); i++)
        VECTOR_PUSH(&argv, start[i]);
    do
        VECTOR_PUSH(&argv, *words);
    while (*words++);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    errno = posix_spawnp(&child, "git", &actions, NULL, (char **)argv.items, environ);
    if (errno ? must_work : TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        die_errno("cannot run git");
    interrupt_reraise();

    struct captured complaint = capture_close(errors);
    off_t length = lseek(output, 0, SEEK_END);
    char *text = status ? NULL : xcalloc(length + 2, 1);

    if (status && must_work)
        die("'git %s' failed in '%s':%s", argv.items[COUNT_OF(start)], directory,
            capture_last_lines(&complaint));
    if (text && pread(output, text, length, 0) > 0 && text[length - 1] == '\n')
        text[length - 1] = '\0';
    posix_spawn_file_actions_destroy(&actions);
    close(output);
    free(complaint.tail);
    free(argv.items);
    return text;
}

/* In a git hook these name the user's repository, which every later git would then write to. */
static void forget_repository(void)
{
    char *names = GIT("/", "rev-parse", "--local-env-vars"), *rest = names;

    for (const char *name; (name = strsep(&rest, "\n"));)
        if (strncmp(name, "GIT_CONFIG_", strlen("GIT_CONFIG_")) != 0)
            unsetenv(name);
    free(names);
}

char *git_root(const char *directory)
{
    forget_repository();
    return GIT(directory, "rev-parse", "--show-toplevel");
}

char *git_commit(const char *root, const char *revision)
{
    char *peeled = xasprintf("%s^{commit}", revision);
    char *commit = GIT_TRY(root, "rev-parse", "--verify", "--end-of-options", peeled);

    if (!commit)
        die("there is no commit '%s' in '%s'; a shallow clone must fetch it first", revision, root);
    free(peeled);
    return commit;
}

static void write_text(const char *copy, const char *name, char *text)
{
    char *path = xasprintf("%s/.git/%s", copy, name);
    struct output_file *file = output_file_open(path);

    fprintf(file->stream, "%s%s", text, *text ? "\n" : "");
    output_file_commit(file);
    free(path);
    free(text);
}

static void copy_file(const char *from, const char *to, const struct stat *status)
{
    int source = open(from, O_RDONLY | O_CLOEXEC);
    int target =
        open(to, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, status->st_mode & 0111 ? 0777 : 0666);
    ssize_t sent = source < 0 || target < 0 ? -1 : 1;

    while (sent > 0)
        sent = sendfile(target, source, NULL, GIB);
    if (sent < 0 || close(target) != 0)
        die_errno("cannot copy '%s' to '%s'", from, to);
    close(source);
}

/* The copy borrows the objects and has the tags, since builds ask git for their version. */
static void start_repository(const char *root, const char *commit, const char *copy)
{
    char *format = GIT(root, "rev-parse", "--show-object-format");
    char *named = GIT(root, "rev-parse", "--git-common-dir"), *common = path_resolve(root, named);
    char *shallow = xasprintf("%s/shallow", common), *copied = xasprintf("%s/.git/shallow", copy);
    struct stat status;

    path_make_directories(copy);
    free(GIT(copy, "init", "--quiet", "--template=", "--object-format", format));
    write_text(copy, "objects/info/alternates", xasprintf("%s/objects", common));
    write_text(copy, "packed-refs",
               GIT(root, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"));
    if (stat(shallow, &status) == 0)
        copy_file(shallow, copied, &status);
    if (commit)
        free(GIT(copy, "update-ref", "--no-deref", "HEAD", commit));
    free(format);
    free(named);
    free(common);
    free(shallow);
    free(copied);
}

static void copy_submodule(const char *root, const char *name, const char *commit, const char *copy)
{
    char *from = xasprintf("%s/%s", root, name), *to = xasprintf("%s/%s", copy, name);
    char *marker = xasprintf("%s/.git", from);

    if (access(marker, F_OK) == 0)
        git_copy(from, commit, to);
    free(from);
    free(to);
    free(marker);
}

/* The user's repository does the checkout, so its filters apply, but into the copy's index. */
static void copy_commit(const char *root, const char *commit, const char *copy)
{
    char *index = xasprintf("%s/.git/index", copy);

    setenv("GIT_INDEX_FILE", index, true);
    free(GIT(root, "--work-tree", copy, "read-tree", "--reset", "-u", "--no-sparse-checkout",
             "--no-recurse-submodules", commit));
    unsetenv("GIT_INDEX_FILE");

    char *entries = GIT(root, "ls-tree", "-r", "-d", "-z", commit), id[65];

    FOR_EACH_RECORD(entry, entries)
        if (sscanf(entry, "160000 commit %64s", id) == 1)
            copy_submodule(root, strchr(entry, '\t') + 1, id, copy);
    free(entries);
    free(index);
}

static void copy_entry(const char *root, const char *name, const char *copy, bool keeps_times)
{
    char *from = xasprintf("%s/%s", root, name), *to = xasprintf("%s/%s", copy, name);
    char target[PATH_MAX] = "";
    struct stat status = {0};

    *strrchr(to, '/') = '\0';
    if (lstat(from, &status) == 0)
        path_make_directories(to);
    to[strlen(to)] = '/';
    if (S_ISDIR(status.st_mode))
        copy_submodule(root, name, NULL, copy);
    else if (S_ISREG(status.st_mode))
        copy_file(from, to, &status);
    else if (S_ISLNK(status.st_mode) &&
             (readlink(from, target, sizeof target - 1) < 0 || symlink(target, to) != 0))
        die_errno("cannot copy the link '%s'", from);
    if (keeps_times && S_ISREG(status.st_mode))
        utimensat(AT_FDCWD, to, (struct timespec[]){status.st_atim, status.st_mtim}, 0);
    free(from);
    free(to);
}

/* An untracked file may be a stale build. It keeps its time, so that make finds the sources newer.
 */
static void copy_working_tree(const char *root, const char *copy)
{
    for (int is_untracked = 0; is_untracked < 2; is_untracked++) {
        char *names = GIT(root, "ls-files", "-z", "--deduplicate", "--exclude-standard",
                          is_untracked ? "--others" : "--cached");

        FOR_EACH_RECORD(name, names) {
            copy_entry(root, name, copy, is_untracked);
            interrupt_reraise();
        }
        free(names);
    }
}

void git_copy(const char *root, const char *commit, const char *copy)
{
    char *head = commit ? NULL : GIT_TRY(root, "rev-parse", "--verify", "HEAD");

    start_repository(root, commit ?: head, copy);
    if (commit)
        copy_commit(root, commit, copy);
    else
        copy_working_tree(root, copy);
    if (head)
        free(GIT(copy, "read-tree", head));
    free(head);
}
