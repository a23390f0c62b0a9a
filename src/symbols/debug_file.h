/* Finds a program's separate debugging information on this machine. */
#pragma once

#include <elfutils/libdwfl.h>

/* For `find_debuginfo`. elfutils' own also asks the servers in $DEBUGINFOD_URLS: that would tell
 * them what runs here, and let the network decide the names in a baseline. */
int debug_file_find(Dwfl_Module *module, void **user_data, const char *module_name, Dwarf_Addr base,
                    const char *path, const char *link_name, GElf_Word link_crc, char **found_path);
