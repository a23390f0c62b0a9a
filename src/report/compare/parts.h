/* What the outlines of comparisons and of histories share. */
#pragma once

#include "report/compare/outline.h"
#include "report/medium/phrase.h"

/* `before` and `after` name the sides. */
void outline_functions(const struct outline *outline, const struct function_changes *functions,
                       const char *before, const char *after);
void outline_differences(const struct outline *outline, const string_list *differences);

/* A sentence with no full stop, allocated. */
char *cause_text(const struct cause *cause);
