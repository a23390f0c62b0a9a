/* A temporary file with no name, in TMPDIR. Otherwise /var/tmp comes first, since /tmp is often
 * memory. */
#pragma once

/* Returns a descriptor to read and write it. Failure is fatal; `purpose` is for its message. */
int nameless_file_open(const char *purpose);
