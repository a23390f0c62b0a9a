/* Where the other parts of steady are. The build tree has the shape of an installation. */
#pragma once

/* The path of a program in libexec/steady, found from the running executable; allocated. */
char *installation_helper_path(const char *name);
