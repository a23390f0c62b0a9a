#include "compare/benchmarks.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <paths.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/nameless_file.h"
#include "base/path.h"
#include "compare/harness_rows.h"
#include "compare/search_paths.h"

const char *benchmarks_default_path(void)
{
    return access("steady.yaml", F_OK) != 0 && access("steady.yml", F_OK) == 0 ? "steady.yml"
                                                                               : "steady.yaml";
}

static bool is_picked(const struct suite_request *request, const char *name)
{
    return !request->filter || fnmatch(request->filter, name, FNM_EXTMATCH) == 0;
}

bool benchmarks_are_chosen(const struct benchmarks *benchmarks, const struct baseline_entry *entry)
{
    bool is_chosen = is_picked(benchmarks->request, entry->name);

    for (size_t i = 0; !is_chosen && i < benchmarks->plans.count; i++)
        is_chosen = harness_rows_own(&benchmarks->plans.items[i].plan, entry);
    return is_chosen;
}

/* The names of a harness's rows are known only once it has run, but they start with its own. */
static bool may_pick_rows(const struct suite_request *request, const char *name)
{
    size_t fixed = strcspn(request->filter, "*?[\\@!+("), length = strlen(name);

    if (request->is_native || !*name)
        return !*name;
    if (fixed <= length)
        return request->filter[fixed] && strncmp(request->filter, name, fixed) == 0;
    return strncmp(request->filter, name, length) == 0 && request->filter[length] == '/';
}

static void free_plan(struct benchmark_plan *benchmark)
{
    string_list_free(&benchmark->plan.criteria.events);
    string_list_free(&benchmark->texts);
}

static void add_plan_if_picked(struct benchmarks *benchmarks, size_t index)
{
    const struct suite_request *request = benchmarks->request;
    const char *name = benchmarks->suite.benchmarks.items[index].name;

    if (!is_picked(request, name) && !may_pick_rows(request, name))
        return;

    struct benchmark_plan benchmark = suite_plan(request->path, &benchmarks->suite, index,
                                                 &request->settings, request->is_native);

    benchmark.plan.filter = request->filter;
    if (is_picked(request, name) || benchmark.plan.has_harness)
        VECTOR_PUSH(&benchmarks->plans, benchmark);
    else
        free_plan(&benchmark);
}

static struct suite suite_of_one(const char *setup)
{
    struct suite suite = {.setup = setup ? xstrdup(setup) : NULL};

    VECTOR_PUSH(&suite.entries, (struct suite_entry){0});
    VECTOR_PUSH(&suite.benchmarks, (struct suite_benchmark){.name = xstrdup("")});
    return suite;
}

static const char *running_directory(const struct benchmarks *benchmarks)
{
    return benchmarks->workspace ? benchmarks->workspace->directory : benchmarks->directory;
}

struct benchmarks benchmarks_load(const struct suite_request *request, bool needs_workspace)
{
    char *path = xstrdup(request->path ?: ".");
    struct benchmarks benchmarks = {
        .request = request,
        .suite = request->path ? suite_load(request->path) : suite_of_one(request->setup),
        .directory = path_resolve(".", dirname(path)),
    };

    for (size_t i = 0; i < benchmarks.suite.benchmarks.count; i++)
        add_plan_if_picked(&benchmarks, i);
    if (!benchmarks.plans.count)
        die("--filter: no benchmark's name matches '%s'", request->filter);
    benchmarks.workspace = needs_workspace ? workspace_open(benchmarks.directory) : NULL;
    for (size_t i = 0; i < benchmarks.plans.count; i++) {
        struct plan *plan = &benchmarks.plans.items[i].plan;

        plan->directory = running_directory(&benchmarks);
        plan->workspace = benchmarks.workspace;
        plan->shows_output = request->shows_output;
        if (!request->is_native)
            search_paths_pass_on(&plan->exact, plan->directory,
                                 plan->workspace ? plan->workspace->tree : plan->directory);
        benchmarks.intervals += plan->criteria.events.count;
    }
    free(path);
    return benchmarks;
}

/* An interrupt ends the whole build, or it would write on while its directory is removed. */
static int wait_for_session(pid_t leader)
{
    sigset_t waking = interrupt_waking_signals(), usual, sleeping;
    int status = 0;

    sigprocmask(SIG_BLOCK, &waking, &usual);
    sleeping = usual;
    sigdelset(&sleeping, SIGCHLD);
    while (waitpid(leader, &status, WNOHANG) == 0) {
        if (interrupt_signal())
            kill(-leader, SIGTERM);
        sigsuspend(&sleeping);
    }
    if (interrupt_signal())
        kill(-leader, SIGKILL);
    sigprocmask(SIG_SETMASK, &usual, NULL);
    return shell_status_from_wait(status);
}

static int run_script(char *script, const char *directory, int output_fd)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    pid_t child = 0;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, _PATH_DEVNULL, O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDERR_FILENO);
    posix_spawn_file_actions_addchdir_np(&actions, directory);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    interrupt_catch();
    errno = posix_spawn(&child, _PATH_BSHELL, &actions, &attributes,
                        (char *[]){"sh", "-ec", script, NULL}, environ);
    if (errno)
        die_errno("cannot run '%s'", script);

    int status = wait_for_session(child);

    interrupt_reraise();
    interrupt_release();
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return status;
}

char *benchmarks_set_up(const struct benchmarks *benchmarks)
{
    char *script = benchmarks->suite.setup;

    if (!script)
        return NULL;

    /* Shards that share a directory build one after the other. */
    int lock =
        benchmarks->workspace ? -1 : open(benchmarks->request->path ?: ".", O_RDONLY | O_CLOEXEC);
    int log = nameless_file_open("the setup's output");

    flock(lock, LOCK_EX);

    int status = run_script(script, running_directory(benchmarks),
                            benchmarks->request->shows_output ? STDERR_FILENO : log);
    struct captured output = capture_close(log);
    char *lines = capture_last_lines(&output);
    char *failure =
        status ? xasprintf("the setup failed with status %d: %s%s", status, script, lines) : NULL;

    close(lock);
    free(output.tail);
    free(lines);
    return failure;
}

void benchmarks_free(struct benchmarks *benchmarks)
{
    workspace_close(benchmarks->workspace);
    for (size_t i = 0; i < benchmarks->plans.count; i++)
        free_plan(&benchmarks->plans.items[i]);
    free(benchmarks->plans.items);
    free(benchmarks->directory);
    suite_free(&benchmarks->suite);
}
