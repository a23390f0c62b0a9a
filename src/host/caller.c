#include "host/caller.h"

#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/parse.h"

/* -1 means "no change" to the kernel. */
static unsigned read_id(const char *variable)
{
    return (unsigned)option_count(variable, getenv(variable), 0, (uid_t)-2);
}

static uid_t find_caller(void)
{
    const char *name = getenv("DOAS_USER");

    if (getenv("SUDO_UID"))
        return read_id("SUDO_UID");
    if (getenv("PKEXEC_UID"))
        return read_id("PKEXEC_UID");
    if (!name)
        return getuid();

    const struct passwd *account = getpwnam(name);

    if (!account)
        die("DOAS_USER names an unknown user, '%s'", name);
    return account->pw_uid;
}

void caller_become(void)
{
    uid_t user = geteuid() == 0 ? find_caller() : 0;

    if (user == 0)
        return;

    const struct passwd *account = getpwuid(user);
    gid_t group = getenv("SUDO_GID") ? read_id("SUDO_GID") : account ? account->pw_gid : user;

    if (account) {
        setenv("HOME", account->pw_dir, true);
        setenv("USER", account->pw_name, true);
        setenv("LOGNAME", account->pw_name, true);
    }
    if ((account ? initgroups(account->pw_name, group) : setgroups(0, NULL)) != 0 ||
        setresgid(group, group, group) != 0 || setresuid(user, user, user) != 0)
        die_errno("cannot become user %u", user);
}
