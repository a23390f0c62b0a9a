#include "host/quiet.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/command_line.h"
#include "base/macros.h"
#include "host/caller.h"
#include "host/cpus.h"
#include "host/cures.h"
#include "host/files.h"
#include "host/memory_copy.h"

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

/* The process that must restore the machine if it dies of an error; not its children. */
static pid_t restorer;

static void restore_at_exit(void)
{
    if (restorer == getpid())
        journal_restore();
}

static void report(struct changes *changes, const struct reservation *reservation)
{
    char done[CURE_COUNT * 16] = "", *end = done, *cpus = cpus_format_list(&reservation->cpus);

    fflush(stdout);
    for (int cure = 0; cure < CURE_COUNT; cure++) {
        const struct cure_outcome *outcome = &changes->outcomes[cure];

        if (outcome->changes)
            end += sprintf(end, "%s%s", end == done ? "" : ", ", cure_names[cure]);
        if (outcome->failures && outcome->changes)
            warn_user("partly done: %s: %u of %u changes failed; first: %s", cure_names[cure],
                      outcome->failures, outcome->failures + outcome->changes,
                      outcome->first_failure);
        else if (outcome->failures)
            warn_user("not done: %s: %s", cure_names[cure], outcome->first_failure);
        free(outcome->first_failure);
    }
    if (!changes->dry_run)
        warn_user("running on CPUs %s; changed: %s", *cpus ? cpus : "(all)",
                  *done ? done : "nothing");
    free(cpus);
}

static struct memory_copy *resolve_directories(const struct quiet_options *options)
{
    struct memory_copy *copies = xcalloc(options->memory_directories.count + 1, sizeof *copies);

    for (size_t i = 0; i < options->memory_directories.count; i++) {
        const char *given = options->memory_directories.items[i];
        struct stat status;

        copies[i].directory = realpath(given, NULL);
        if (!copies[i].directory || stat(given, &status) != 0)
            die_errno("cannot copy '%s' into memory", given);
        if (!S_ISDIR(status.st_mode) || strcmp(copies[i].directory, "/") == 0)
            die("--tmpfs needs a directory other than /, not '%s'", given);
    }
    return copies;
}

/* `copies` ends in one without a directory. */
static void free_copies(struct memory_copy *copies)
{
    for (struct memory_copy *copy = copies; copy->directory; copy++)
        free(copy->directory);
    free(copies);
}

int quiet_describe(const struct quiet_options *options)
{
    struct reservation reservation = reservation_choose(options->cpus);
    struct memory_copy *copies = resolve_directories(options);
    struct changes changes = {.dry_run = true};
    char *cpus = cpus_format_list(&reservation.cpus);

    if (journal_exists())
        warn_user("another 'steady quiet' is running, or was killed and needs --restore");
    cures_apply(&changes, &reservation, options->skipped);
    for (const struct memory_copy *copy = copies; copy->directory; copy++)
        printf("%-11s mount a copy over %s\n", "tmpfs", copy->directory);
    if (*cpus)
        printf("%-11s run on CPUs %s\n", "command", cpus);
    report(&changes, &reservation);
    free(cpus);
    free_copies(copies);
    return EXIT_SUCCESS;
}

/* Every signal that could end this process waits, so that none cuts a change or a restore short.
 * Ctrl-Z still works. */
static sigset_t hold_signals(sigset_t *old_mask)
{
    sigset_t held;

    sigfillset(&held);
    sigdelset(&held, SIGTSTP);
    sigdelset(&held, SIGTTIN);
    sigdelset(&held, SIGTTOU);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &held, old_mask);
    return held;
}

int quiet_restore(void)
{
    if (!journal_exists()) {
        warn_user("there is nothing to restore");
        return EXIT_SUCCESS;
    }
    if (!journal_lock())
        die_errno("--restore needs root: cannot write in " JOURNAL_DIRECTORY);
    hold_signals(NULL);
    if (!journal_restore())
        return EXIT_CANNOT_MEASURE;
    warn_user("restored the settings that a killed 'steady quiet' left");
    return EXIT_SUCCESS;
}

static _Noreturn void become_command(const struct reservation *reservation, char *const *argv,
                                     const sigset_t *mask)
{
    char *self = xasprintf("%d", getpid());

    if (reservation->task_file && !host_write(reservation->task_file, self))
        warn_user("not done: isolation: cannot join %s: %s", reservation->task_file,
                  strerror(errno));
    if (CPU_COUNT(&reservation->cpus) &&
        sched_setaffinity(0, sizeof reservation->cpus, &reservation->cpus) != 0)
        warn_user("not done: isolation: cannot move to those CPUs: %s", strerror(errno));
    free(self);
    caller_become();
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(argv[0], argv);
    die_with_status(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run '%s': %s",
                    argv[0], strerror(errno));
}

/* Passes on what other processes send. The command gets the terminal's signals by itself, except a
 * hang-up that goes to this process as the session's leader. */
static int await_command(pid_t command, const sigset_t *held)
{
    int status = 0;

    while (waitpid(command, &status, WNOHANG) == 0) {
        siginfo_t info;
        int number = sigwaitinfo(held, &info);

        if (number == SIGHUP || (number > 0 && info.si_code <= SI_USER && info.si_pid != getpid()))
            kill(command, number);
    }
    return shell_status_from_wait(status);
}

static int pending_ending_signal(void)
{
    struct sigaction action;
    sigset_t pending;

    sigpending(&pending);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        if (sigismember(&pending, ending_signals[i]) &&
            sigaction(ending_signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            return ending_signals[i];
    return 0;
}

static int run_command(const struct reservation *reservation, char *const *argv,
                       const sigset_t *held, const sigset_t *old_mask)
{
    int early_signal = pending_ending_signal();

    if (early_signal)
        return 128 + early_signal;

    pid_t command = fork();

    if (command < 0)
        die_errno("cannot start '%s'", argv[0]);
    if (command == 0)
        become_command(reservation, argv, old_mask);
    return await_command(command, held);
}

/* Gives 0, or why this user can change nothing. */
static int take_over(void)
{
    int error = journal_lock() ? 0 : errno;

    if (error && journal_exists())
        die("another 'steady quiet' is running, or was killed and needs 'sudo steady quiet "
            "--restore'");
    if (error)
        return error;
    if (journal_exists()) {
        warn_user("first restoring the settings that a killed 'steady quiet' left");
        if (!journal_restore())
            exit(EXIT_CANNOT_MEASURE);
    }
    restorer = getpid();
    atexit(restore_at_exit);
    return 0;
}

int quiet_run(const struct quiet_options *options, char *const *argv)
{
    struct memory_copy *copies = resolve_directories(options);
    sigset_t old_mask, held = hold_signals(&old_mask);
    struct changes changes = {.journal_error = take_over()};
    struct reservation reservation = reservation_choose(options->cpus);

    cures_apply(&changes, &reservation, options->skipped);
    for (struct memory_copy *copy = copies; copy->directory; copy++)
        copy->is_mounted = memory_copy_mount(copy);
    report(&changes, &reservation);

    int status = run_command(&reservation, argv, &held, &old_mask);

    restorer = 0;
    if (!changes.journal_error && !journal_restore())
        status = EXIT_CANNOT_MEASURE;
    for (size_t i = options->memory_directories.count; i-- > 0;)
        if (copies[i].is_mounted)
            memory_copy_rescue(&copies[i]);
    free_copies(copies);
    return status;
}
