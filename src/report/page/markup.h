/* Users' text in Markdown and its kin. */
#pragma once

#include <stdio.h>

/* As code between `mark`s, on one line, and unable to end a table's cell. */
void markup_put_code(FILE *stream, char mark, const char *text);
