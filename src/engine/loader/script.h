/* The #! line, read as Linux reads it. */
#pragma once

#include <stdbool.h>

enum {
    SCRIPT_LINE_BYTES = 256
};

struct script {
    char line[SCRIPT_LINE_BYTES + 1];
    const char *interpreter; /* null if the line names none, or is too long for its name */
    const char *argument;    /* all the rest as one word, or null */
};

/* False if the file does not start with #!. */
bool script_read(int host_fd, struct script *script);
