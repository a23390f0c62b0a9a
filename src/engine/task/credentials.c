#include "engine/task/credentials.h"

#include <errno.h>
#include <linux/securebits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "engine/machine/outcome.h"
#include "engine/memory/shared.h"
#include "engine/task/process.h"

#define FILE_CAPABILITIES                                                                          \
    (1ULL << CAP_CHOWN | 1ULL << CAP_DAC_OVERRIDE | 1ULL << CAP_DAC_READ_SEARCH |                  \
     1ULL << CAP_FOWNER | 1ULL << CAP_FSETID | 1ULL << CAP_LINUX_IMMUTABLE | 1ULL << CAP_MKNOD |   \
     1ULL << CAP_MAC_OVERRIDE)

enum {
    VERSION_UNKNOWN,
    VERSION_OF_HOST,
};

static RUN_SHARED uint64_t last_version;
static RUN_SHARED struct credentials host;

/* What this host process has taken on. A fork inherits both the ids and this note of them. */
static uint64_t applied_version = VERSION_OF_HOST;
static bool applied_other_groups;

static int compare_groups(const void *one, const void *other)
{
    gid_t a = *(const gid_t *)one, b = *(const gid_t *)other;

    return (a > b) - (a < b);
}

void credentials_copy(struct credentials *to, const struct credentials *from)
{
    *to = *from;
    to->groups =
        from->group_count ? shared_copy(from->groups, from->group_count * sizeof(gid_t)) : NULL;
}

void credentials_free(struct credentials *credentials)
{
    shared_free(credentials->groups);
}

/* Root has every capability, whatever a container leaves it: the host still has the last word. */
void credentials_from_host(struct credentials *credentials)
{
    int count = MAX(getgroups(0, NULL), 0);

    host.uid = getuid();
    host.euid = geteuid();
    host.gid = getgid();
    host.egid = getegid();
    host.groups = shared_alloc((count + 1) * sizeof(gid_t));
    host.group_count = MAX(getgroups(count, host.groups), 0);
    qsort(host.groups, host.group_count, sizeof(gid_t), compare_groups);
    host.bounding = ALL_CAPABILITIES;
    host.version = last_version = VERSION_OF_HOST;
    host.fsuid = host.euid;
    host.fsgid = host.egid;
    credentials_exec(&host);
    credentials_copy(credentials, &host);
}

bool credentials_capable(int capability)
{
    return current->process->credentials.effective >> capability & 1;
}

bool credentials_in_group(gid_t gid)
{
    const struct credentials *own = &current->process->credentials;

    return gid == own->fsgid || (own->groups && bsearch(&gid, own->groups, own->group_count,
                                                        sizeof gid, compare_groups));
}

bool credentials_may_inspect(const struct credentials *other, int capability)
{
    const struct credentials *own = &current->process->credentials;

    return other == own || credentials_capable(capability) ||
           (own->uid == other->uid && own->uid == other->euid && own->uid == other->suid &&
            own->gid == other->gid && own->gid == other->egid && own->gid == other->sgid);
}

static bool has_host_groups(const struct credentials *credentials)
{
    return credentials->group_count == host.group_count &&
           (!credentials->groups ||
            !memcmp(credentials->groups, host.groups, host.group_count * sizeof(gid_t)));
}

/* Raw calls: libc's would signal threads that the engine does not have. The saved ids stay the
 * host's, which is the way back. */
static long set_host_ids(const struct credentials *wanted)
{
    bool other_groups = !has_host_groups(wanted);

    if (syscall(SYS_setresuid, -1, host.euid, -1))
        return -errno;
    if ((other_groups || applied_other_groups) &&
        syscall(SYS_setgroups, wanted->group_count, wanted->groups))
        return -errno;
    applied_other_groups = other_groups;
    if (syscall(SYS_setresgid, wanted->gid, wanted->egid, -1))
        return -errno;
    syscall(SYS_setfsgid, wanted->fsgid);
    if (syscall(SYS_setresuid, wanted->uid, wanted->euid, -1))
        return -errno;
    syscall(SYS_setfsuid, wanted->fsuid);
    return 0;
}

static long take_on(const struct credentials *wanted)
{
    pid_t supervisor = getppid();
    long error = set_host_ids(wanted);

    applied_version = error ? VERSION_UNKNOWN : wanted->version;
    /* A change of ids clears the signal that ends this process with the run. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != supervisor)
        _exit(EXIT_CANNOT_MEASURE);
    return error;
}

void credentials_apply(const struct thread *thread)
{
    const struct credentials *wanted = &thread->process->credentials;

    if (LIKELY(wanted->version == applied_version))
        return;
    long error = take_on(wanted);

    CHECK(!error, "the host refused ids that it had accepted: error %ld", -error);
}

void credentials_apply_host(void)
{
    if (applied_version != VERSION_OF_HOST)
        take_on(&host);
}

static bool has_root_id(const struct credentials *credentials)
{
    return credentials->uid == 0 || credentials->euid == 0 || credentials->suid == 0;
}

/* The rules of capabilities(7) for a change of user ids. */
static void adjust_capabilities(struct credentials *new, const struct credentials *old)
{
    if (old->secure_bits & SECBIT_NO_SETUID_FIXUP)
        return;
    if (has_root_id(old) && !has_root_id(new)) {
        if (!(old->secure_bits & SECBIT_KEEP_CAPS))
            new->permitted = new->effective = 0;
        new->ambient = 0;
    }
    if (old->fsuid == 0 && new->fsuid != 0)
        new->effective &= ~FILE_CAPABILITIES;
    if (old->fsuid != 0 && new->fsuid == 0)
        new->effective |= FILE_CAPABILITIES &new->permitted;
    if (old->euid == 0 && new->euid != 0)
        new->effective = 0;
    if (old->euid != 0 && new->euid == 0)
        new->effective = new->permitted;
}

long credentials_change(const struct credentials *wanted)
{
    struct process *process = current->process;
    struct credentials *old = &process->credentials, new;

    credentials_copy(&new, wanted);
    if (new.groups)
        qsort(new.groups, new.group_count, sizeof(gid_t), compare_groups);
    new.version = ++last_version;
    long error = take_on(&new);

    if (error) {
        caveat(CAVEAT_HOST_LIMIT,
               "the host refused a change of user or groups that Linux allows root; "
               "give the container CAP_SETUID, CAP_SETGID and a full range of ids");
        credentials_free(&new);
        credentials_apply(current);
        return error;
    }
    adjust_capabilities(&new, old);
    if (new.euid != old->euid || new.egid != old->egid || new.fsuid != old->fsuid ||
        new.fsgid != old->fsgid) {
        process->options.not_dumpable = true;
        process->parent_death_signal = 0;
    }
    credentials_free(old);
    *old = new;
    return 0;
}

void credentials_exec(struct credentials *credentials)
{
    bool root_is_special = !(credentials->secure_bits & SECBIT_NOROOT);

    if (credentials->fsuid != credentials->euid || credentials->fsgid != credentials->egid)
        credentials->version = ++last_version;
    credentials->suid = credentials->fsuid = credentials->euid;
    credentials->sgid = credentials->fsgid = credentials->egid;
    credentials->secure_bits &= ~SECBIT_KEEP_CAPS;
    credentials->permitted = credentials->effective = credentials->ambient;
    if (root_is_special && has_root_id(credentials))
        credentials->permitted |= credentials->bounding | credentials->inheritable;
    if (root_is_special && credentials->euid == 0)
        credentials->effective = credentials->permitted;
}
