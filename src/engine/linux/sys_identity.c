/* User and group ids, and capabilities. All threads of a process share them, as libc pretends. */
#include <errno.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "engine/linux/handlers.h"
#include "engine/machine/model.h"
#include "engine/task/process.h"

#define UNCHANGED UINT32_MAX

/* The user ids, or the group ids: the rules are the same for both. */
struct ids {
    uint32_t real, effective, saved, files;
};

/* Each is also the capability that lifts the rules. */
enum id_kind {
    USER = CAP_SETUID,
    GROUP = CAP_SETGID,
};

static struct credentials *own(void)
{
    return &current->process->credentials;
}

static struct ids get_ids(enum id_kind kind)
{
    const struct credentials *now = own();

    return kind == USER ? (struct ids){now->uid, now->euid, now->suid, now->fsuid}
                        : (struct ids){now->gid, now->egid, now->sgid, now->fsgid};
}

static long set_ids(enum id_kind kind, struct ids ids)
{
    struct credentials wanted = *own();

    *(kind == USER ? &wanted.uid : &wanted.gid) = ids.real;
    *(kind == USER ? &wanted.euid : &wanted.egid) = ids.effective;
    *(kind == USER ? &wanted.suid : &wanted.sgid) = ids.saved;
    *(kind == USER ? &wanted.fsuid : &wanted.fsgid) = ids.files;
    return credentials_change(&wanted);
}

static bool may_take(enum id_kind kind, uint32_t id)
{
    struct ids ids = get_ids(kind);

    return id == UNCHANGED || id == ids.real || id == ids.effective || id == ids.saved ||
           credentials_capable(kind);
}

static long set_three(enum id_kind kind, uint32_t real, uint32_t effective, uint32_t saved)
{
    struct ids ids = get_ids(kind);

    if (!may_take(kind, real) || !may_take(kind, effective) || !may_take(kind, saved))
        return -EPERM;
    ids.real = real == UNCHANGED ? ids.real : real;
    ids.files = ids.effective = effective == UNCHANGED ? ids.effective : effective;
    ids.saved = saved == UNCHANGED ? ids.saved : saved;
    return set_ids(kind, ids);
}

static long set_two(enum id_kind kind, uint32_t real, uint32_t effective)
{
    struct ids ids = get_ids(kind);
    bool saves = real != UNCHANGED || (effective != UNCHANGED && effective != ids.real);

    if (real != UNCHANGED && real != ids.real && real != ids.effective &&
        !credentials_capable(kind))
        return -EPERM;
    effective = effective == UNCHANGED ? ids.effective : effective;
    return set_three(kind, real, effective, saves ? effective : UNCHANGED);
}

static long set_one(enum id_kind kind, uint32_t id)
{
    struct ids ids = get_ids(kind);

    if (id == UNCHANGED)
        return -EINVAL;
    if (credentials_capable(kind))
        return set_three(kind, id, id, id);
    return id == ids.real || id == ids.saved ? set_three(kind, UNCHANGED, id, UNCHANGED) : -EPERM;
}

/* Gives the old id whether or not it succeeds. */
static long set_for_files(enum id_kind kind, uint32_t id)
{
    struct ids ids = get_ids(kind);
    uint32_t old = ids.files;

    ids.files = id;
    if (id != UNCHANGED && may_take(kind, id))
        set_ids(kind, ids);
    return old;
}

static long get_three(enum id_kind kind, guest_addr real, guest_addr effective, guest_addr saved)
{
    struct ids ids = get_ids(kind);
    bool written = guest_write(real, &ids.real, sizeof ids.real) &&
                   guest_write(effective, &ids.effective, sizeof ids.effective) &&
                   guest_write(saved, &ids.saved, sizeof ids.saved);

    return written ? 0 : -EFAULT;
}

long sys_getuid(void)
{
    return own()->uid;
}

long sys_geteuid(void)
{
    return own()->euid;
}

long sys_getresuid(guest_addr real, guest_addr effective, guest_addr saved)
{
    return get_three(USER, real, effective, saved);
}

long sys_setuid(uid_t id)
{
    return set_one(USER, id);
}

long sys_setreuid(uid_t real, uid_t effective)
{
    return set_two(USER, real, effective);
}

long sys_setresuid(uid_t real, uid_t effective, uid_t saved)
{
    return set_three(USER, real, effective, saved);
}

long sys_setfsuid(uid_t id)
{
    return set_for_files(USER, id);
}

long sys_getgid(void)
{
    return own()->gid;
}

long sys_getegid(void)
{
    return own()->egid;
}

long sys_getresgid(guest_addr real, guest_addr effective, guest_addr saved)
{
    return get_three(GROUP, real, effective, saved);
}

long sys_setgid(gid_t id)
{
    return set_one(GROUP, id);
}

long sys_setregid(gid_t real, gid_t effective)
{
    return set_two(GROUP, real, effective);
}

long sys_setresgid(gid_t real, gid_t effective, gid_t saved)
{
    return set_three(GROUP, real, effective, saved);
}

long sys_setfsgid(gid_t id)
{
    return set_for_files(GROUP, id);
}

long sys_getgroups(int capacity, guest_addr address)
{
    int count = own()->group_count;

    if (capacity != 0 && capacity < count)
        return -EINVAL;
    if (capacity && count && !guest_write(address, own()->groups, count * sizeof(gid_t)))
        return -EFAULT;
    return count;
}

long sys_setgroups(uint32_t count, guest_addr address)
{
    struct credentials wanted = *own();

    if (!credentials_capable(CAP_SETGID))
        return -EPERM;
    if (count > MODEL_GROUP_LIMIT)
        return -EINVAL;
    wanted.group_count = count;
    wanted.groups = xcalloc(count + 1, sizeof(gid_t));
    long error = count ? guest_copy_in(address, wanted.groups, count * sizeof(gid_t)) : 0;

    if (!error)
        error = credentials_change(&wanted);
    free(wanted.groups);
    return error;
}

/* Returns how many 32-bit halves of each set the caller's version has. */
static long read_capability_header(guest_addr address, int *pid)
{
    struct __user_cap_header_struct header;

    if (!guest_read(address, &header, sizeof header))
        return -EFAULT;
    *pid = header.pid;
    if (header.version == _LINUX_CAPABILITY_VERSION_1)
        return 1;
    if (header.version == _LINUX_CAPABILITY_VERSION_2 ||
        header.version == _LINUX_CAPABILITY_VERSION_3)
        return 2;
    header.version = _LINUX_CAPABILITY_VERSION_3;
    return guest_write(address, &header.version, sizeof header.version) ? -EINVAL : -EFAULT;
}

long sys_capget(guest_addr header, guest_addr address)
{
    int pid = 0;
    long halves = read_capability_header(header, &pid);

    if (!address)
        return halves == -EFAULT ? -EFAULT : 0;
    if (halves < 0 || pid < 0)
        return halves < 0 ? halves : -EINVAL;
    const struct thread *thread = thread_find_or_current(pid);

    if (!thread)
        return -ESRCH;
    const struct credentials *sets = &thread->process->credentials;
    const struct __user_cap_data_struct data[] = {
        {sets->effective, sets->permitted, sets->inheritable},
        {sets->effective >> 32, sets->permitted >> 32, sets->inheritable >> 32},
    };

    return guest_copy_out(address, data, halves * sizeof *data);
}

static uint64_t join_halves(uint32_t low, uint32_t high)
{
    return ((uint64_t)high << 32 | low) & ALL_CAPABILITIES;
}

long sys_capset(guest_addr header, guest_addr address)
{
    struct __user_cap_data_struct data[2] = {0};
    struct credentials *sets = own();
    int pid = 0;
    long halves = read_capability_header(header, &pid);

    if (halves < 0)
        return halves;
    if (pid && pid != current->tid)
        return -EPERM;
    if (!guest_read(address, data, halves * sizeof *data))
        return -EFAULT;
    uint64_t effective = join_halves(data[0].effective, data[1].effective);
    uint64_t permitted = join_halves(data[0].permitted, data[1].permitted);
    uint64_t inheritable = join_halves(data[0].inheritable, data[1].inheritable);
    uint64_t addable =
        sets->bounding & (credentials_capable(CAP_SETPCAP) ? ~0ULL : sets->permitted);

    if ((permitted & ~sets->permitted) || (effective & ~permitted) ||
        (inheritable & ~sets->inheritable & ~addable))
        return -EPERM;
    sets->effective = effective;
    sets->permitted = permitted;
    sets->inheritable = inheritable;
    sets->ambient &= permitted & inheritable;
    return 0;
}
