/* /proc/PID/stat and its kin: the state of a process, or of one thread. */
#pragma once

#include "engine/fs/synthetic/tables.h"

void print_task_stat(FILE *out, const struct subject *subject);
void print_task_statm(FILE *out, const struct subject *subject);
void print_task_status(FILE *out, const struct subject *subject);
void print_task_schedstat(FILE *out, const struct subject *subject);
void print_task_limits(FILE *out, const struct subject *subject);
