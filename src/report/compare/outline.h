/* What a comparison's report says, once for the terminal, Markdown and HTML. */
#pragma once

#include "report/annotation/annotation.h"
#include "result/comparison.h"

struct annotation_style outline_annotation_style(const struct comparison *comparison);

void compare_outline(FILE *stream, const struct comparison_report *report,
                     const struct medium *medium);

/* What reports call the event. */
const char *change_label(const struct comparison *comparison, const struct event_change *change);
