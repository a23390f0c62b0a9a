#include "host/systemd.h"

#include <errno.h>
#include <stdlib.h>

#include "base/command_line.h"
#include "host/files.h"

#define SYSTEMCTL "/bin/systemctl"

bool systemd_is_running(void)
{
    return host_exists("/run/systemd/system") && host_exists(SYSTEMCTL);
}

static bool systemctl(const char *verb, const char *properties)
{
    char *path = host_path(SYSTEMCTL), *quoted = shell_quote(path);
    char *command =
        xasprintf("%s --quiet %s " SYSTEMD_SLICE " %s </dev/null", quoted, verb, properties);
    int status = command_line_run_hook(command, NULL, 0);

    free(command);
    free(quoted);
    free(path);
    errno = status ? EIO : 0;
    return !status;
}

bool systemd_start_slice(const char *cpus)
{
    char *property = xasprintf("AllowedCPUs=%s", cpus);
    bool done = systemctl("start", "") && systemctl("set-property --runtime", property);

    free(property);
    return done;
}

bool systemd_remove_slice(void)
{
    return systemctl("stop", "") && systemctl("revert", "");
}
