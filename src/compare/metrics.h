/* A benchmark's own figures, which patterns pick out of what it prints. */
#pragma once

#include "base/capture.h"
#include "result/result.h"

struct metric {
    char *name;
    char *pattern; /* POSIX extended */
};

typedef VECTOR(struct metric) metric_list;

/* From NAME=PATTERN. A bad pattern is fatal, and a repeated name replaces the earlier one. */
void metrics_add(metric_list *metrics, const char *text);

/* Adds them as events, before the first run. */
void metrics_declare(const metric_list *metrics, const text_list *higher_is_better,
                     struct result *result);

/* Sets the values of the result's last run, unless `result` is null, and cuts the figures out of
 * `output`, since they may change. Gives null; or what is wrong, allocated. */
char *metrics_take(const metric_list *metrics, struct captured *output, struct captured *errors,
                   struct result *result);
