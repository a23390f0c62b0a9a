/* Process groups and sessions; stopping and continuing. */
#pragma once

#include "engine/task/process.h"

/* Of `struct process` by `in_group`, zombies included; null if there is no such group. */
struct list *group_members(int group_id);

/* The group's session, or 0 if there is no such group. */
int group_session(int group_id);

/* Whether no member has a parent in another group of the same session. */
bool group_is_orphaned(int group_id);

/* A new group takes the process's session. */
void group_join(struct process *process, int group_id);
void group_leave(struct process *process);

/* For when the tie between these two ends: stopped jobs that nobody could continue get SIGHUP. */
void group_hang_up_if_orphaned(const struct process *child, const struct process *parent);

/* Asks every thread of the current process to stop. */
void job_begin_stop(int signal);
bool job_must_stop(const struct process *process);

/* Blocks the current thread until its process continues or it is killed. */
void job_stop_thread(void);
void job_note_thread_stopped_or_gone(struct process *process);
void job_continue(struct process *process);
