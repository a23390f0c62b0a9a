#include "symbols/debug_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/macros.h"

static int open_with_id(const char *path, const unsigned char *id, int id_bytes)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
    const void *own = NULL;
    bool matches =
        elf && dwelf_elf_gnu_build_id(elf, &own) == id_bytes && memcmp(own, id, id_bytes) == 0;

    elf_end(elf);
    if (fd >= 0 && !matches)
        close(fd);
    return matches ? fd : -1;
}

/* Where `debuginfod-find debuginfo PROGRAM` leaves what it has fetched. */
static char *fetched_path(const unsigned char *id, int id_bytes)
{
    const char *cache = getenv("XDG_CACHE_HOME");
    char *digits = xcalloc(2 * id_bytes + 1, 1);

    for (size_t i = 0; i < (size_t)id_bytes; i++)
        sprintf(digits + 2 * i, "%02x", id[i]);

    char *path = xasprintf("%s%s/debuginfod_client/%s/debuginfo", cache ?: getenv("HOME") ?: "",
                           cache ? "" : "/.cache", digits);

    free(digits);
    return path;
}

int debug_file_find(Dwfl_Module *module, void **user_data, const char *module_name, Dwarf_Addr base,
                    const char *path, const char *link_name, GElf_Word link_crc, char **found_path)
{
    const unsigned char *id = NULL;
    int id_bytes = dwfl_module_build_id(module, &id, &(GElf_Addr){0});
    /* With no build id, there is nothing to ask a server for. */
    int fd = (id_bytes > 0 ? dwfl_build_id_find_debuginfo : dwfl_standard_find_debuginfo)(
        module, user_data, module_name, base, path, link_name, link_crc, found_path);

    /* A link with no checksum is to a file that several programs share, which libdw finds itself.
     */
    if (fd >= 0 || id_bytes <= 0 || (link_name && !link_crc))
        return fd;

    int length = (int)(basename(path) - path);
    char *name = link_name ? xstrdup(link_name) : xasprintf("%s.debug", basename(path));
    char *places[] = {
        xasprintf("%.*s%s", length, path, name),
        xasprintf("%.*s.debug/%s", length, path, name),
        xasprintf("/usr/lib/debug%.*s%s", length, path, name),
        fetched_path(id, id_bytes),
    };

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (fd < 0 && strcmp(places[i], path) != 0 &&
            (fd = open_with_id(places[i], id, id_bytes)) >= 0)
            *found_path = xstrdup(places[i]);
        free(places[i]);
    }
    free(name);
    return fd;
}
