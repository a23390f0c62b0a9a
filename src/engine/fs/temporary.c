#include "engine/fs/temporary.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "base/macros.h"
#include "engine/fs/layer/scratch.h"
#include "engine/fs/path.h"
#include "engine/machine/outcome.h"
#include "engine/machine/settings.h"

static const char *const USUAL_ROOTS[] = {"/var/tmp", "/tmp", "/dev/shm"};

/* Set before any fork. */
static const char *roots[COUNT_OF(USUAL_ROOTS) + 2];
static const char *const *usual_roots = roots;

void temporary_init(void)
{
    const char **next = roots;

    if (settings->temporary_directory[0]) {
        *next++ = settings->temporary_directory;
        usual_roots = next;
    }
    for (size_t i = 0; i < COUNT_OF(USUAL_ROOTS); i++)
        *next++ = (path_below(USUAL_ROOTS[i], "/dev") ? NULL : realpath(USUAL_ROOTS[i], NULL))
                      ?: USUAL_ROOTS[i];
}

const char *const *temporary_roots(void)
{
    return roots;
}

static bool is_among(const char *const *root, const char *path, size_t length)
{
    while (*root && (strncmp(*root, path, length) != 0 || (*root)[length]))
        root++;
    return *root;
}

bool temporary_is_root(const char *path)
{
    return is_among(roots, path, strlen(path));
}

bool temporary_hides(const char *path)
{
    /* All but the first two are Java's. */
    static const char *const hidden[] = {(SCRATCH_PREFIX "*"), (ENGINE_CACHE_PREFIX "*"),
                                         "hsperfdata_*", ".java_pid*", ".attach_pid*"};
    const char *name = path_last_name(path);

    for (size_t i = 0; i < COUNT_OF(hidden); i++)
        if (name[0] == hidden[i][0] && fnmatch(hidden[i], name, 0) == 0)
            return is_among(roots, path, name - 1 - path);
    return false;
}

/* The names cannot be left out: a shell's patterns and Python's imports find files only by listing.
 */
void temporary_note_listed(const char *directory)
{
    if (is_among(usual_roots, directory, strlen(directory)))
        caveat(CAVEAT_SHARED_DIRECTORY,
               "the program listed %s, so the count depends on what other programs keep there; "
               "give its script or its files a directory of their own, or point TMPDIR at one",
               directory);
}
