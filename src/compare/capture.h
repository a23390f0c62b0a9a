/* A nameless file for a command's messages, which are shown only if it fails. */
#pragma once

int capture_open(void);
/* Each after a newline; allocated. */
char *capture_last_lines(int fd);
