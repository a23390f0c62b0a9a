/* Waiting for what lies outside the run: a terminal, or a real socket. When such input arrives is
 * not repeatable, so whoever starts a watch owes a caveat. */
#pragma once

#include "engine/sched/wait.h"

/* Lives in shared memory. */
struct outside_watch {
    struct list_node node;
    int host_fd;
    short events;
    struct wait_queue *queue;
};

/* Wakes `queue` once, and ends the watch, when the host's poll shows one of `events`; starting it
 * again adds events. While a watch stands, a run in which all threads wait is no deadlock, and the
 * clock moves to its next alarm no faster than real time. */
void outside_watch_start(struct outside_watch *watch, int host_fd, short events,
                         struct wait_queue *queue);
void outside_watch_stop(struct outside_watch *watch);

/* For the scheduler. `outside_poll` returns how long it waited. */
bool outside_is_watched(void);
int64_t outside_poll(int64_t timeout_ns);

/* An alert is the supervisor's way to get the attention of whoever holds the baton. */
void outside_allow_alerts(void);
void outside_alert(void);

/* Whether one has come since it was last taken. */
bool outside_has_alert(void);
bool outside_take_alert(void);

/* Holds up the whole run until the host's poll shows one of `events`. Gives false if the time, in
 * milliseconds or -1, runs out, or if an alert comes. */
bool outside_await(int host_fd, short events, int timeout_ms);
