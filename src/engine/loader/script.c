#include "engine/loader/script.h"

#include <string.h>
#include <unistd.h>

static const char BLANKS[] = " \t";

bool script_read(int host_fd, struct script *script)
{
    char *line = script->line;

    *script = (struct script){0};
    if (pread(host_fd, line, SCRIPT_LINE_BYTES, 0) < 2 || memcmp(line, "#!", 2) != 0)
        return false;
    *strchrnul(line, '\n') = 0;

    char *name = line + 2 + strspn(line + 2, BLANKS), *name_end = name + strcspn(name, BLANKS);
    if (name == name_end || name_end == line + SCRIPT_LINE_BYTES)
        return true;
    line[SCRIPT_LINE_BYTES - 1] = 0;
    for (char *end = strchr(name, 0); end > name_end && strchr(BLANKS, end[-1]);)
        *--end = 0;
    if (*name_end)
        script->argument = name_end + strspn(name_end, BLANKS);
    *name_end = 0;
    script->interpreter = name;
    return true;
}
