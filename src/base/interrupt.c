#include "base/interrupt.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/macros.h"

static const int waking_signals[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static struct sigaction saved_actions[COUNT_OF(waking_signals)];
static int catch_depth;
static void (*last_act)(void);
static volatile sig_atomic_t caught_signal;

static void note_signal(int number)
{
    if (number != SIGCHLD)
        caught_signal = number;
}

void interrupt_catch(void)
{
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};

    if (catch_depth++ > 0)
        return;
    for (size_t i = 0; i < COUNT_OF(waking_signals); i++) {
        sigaction(waking_signals[i], NULL, &saved_actions[i]);
        /* What nohup or a shell has chosen to ignore stays ignored. */
        if (saved_actions[i].sa_handler != SIG_IGN || waking_signals[i] == SIGCHLD)
            sigaction(waking_signals[i], &action, NULL);
    }
}

void interrupt_release(void)
{
    if (--catch_depth > 0)
        return;
    for (size_t i = 0; i < COUNT_OF(waking_signals); i++)
        sigaction(waking_signals[i], &saved_actions[i], NULL);
}

int interrupt_signal(void)
{
    return caught_signal;
}

sigset_t interrupt_waking_signals(void)
{
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(waking_signals); i++)
        sigaddset(&set, waking_signals[i]);
    return set;
}

void interrupt_reraise(void)
{
    if (!caught_signal)
        return;
    if (last_act)
        last_act();
    fflush(NULL);
    /* SIGQUIT would leave a core dump of steady, which nobody asked for. */
    if (caught_signal != SIGQUIT) {
        signal(caught_signal, SIG_DFL);
        raise(caught_signal);
    }
    exit(128 + caught_signal);
}

void interrupt_before_death(void (*clean_up)(void))
{
    last_act = clean_up;
}
