#include "engine/fs/rights.h"

#include <fcntl.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/fsuid.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "engine/fs/attributes.h"
#include "engine/io/directories.h"
#include "engine/machine/outcome.h"
#include "engine/memory/shared.h"

#define ANY_EXECUTE (S_IXUSR | S_IXGRP | S_IXOTH)

static RUN_SHARED bool has_closed_directories;

static long access_on_host(const struct place *place, int mode)
{
    return host_result(faccessat(place->host_fd, place->host_path, mode, AT_EACCESS));
}

/* The host's real ids are the engine's own, so the guest's stand in as those for files. */
static long access_as_real_user(const struct place *place, int mode)
{
    const struct credentials *credentials = &current->process->credentials;

    if (credentials->uid == credentials->fsuid && credentials->gid == credentials->fsgid)
        return access_on_host(place, mode);
    gid_t gid = setfsgid(credentials->gid);
    uid_t uid = setfsuid(credentials->uid);
    long error = access_on_host(place, mode);

    setfsuid(uid);
    setfsgid(gid);
    return error;
}

static bool bits_allow(const struct node *node, int mode, bool as_real_user)
{
    const struct credentials *who = &current->process->credentials;
    uid_t uid = as_real_user ? who->uid : who->fsuid;
    bool is_member =
        as_real_user && who->gid != who->fsgid
            ? node->gid == who->gid || (node->gid != who->fsgid && credentials_in_group(node->gid))
            : credentials_in_group(node->gid);
    uint64_t capabilities = !as_real_user ? who->effective : uid == 0 ? who->permitted : 0;
    int shift = uid == node->uid ? 6 : is_member ? 3 : 0;

    if (!(mode & ~(node->mode >> shift)))
        return true;
    if (capabilities >> CAP_DAC_READ_SEARCH & 1 &&
        !(mode & (S_ISDIR(node->mode) ? W_OK : W_OK | X_OK)))
        return true;
    return capabilities >> CAP_DAC_OVERRIDE & 1 &&
           (S_ISDIR(node->mode) || !(mode & X_OK) || node->mode & ANY_EXECUTE);
}

long rights_check(const struct place *place, int mode, bool as_real_user)
{
    if (place->node && place->node->has_own_rights)
        return bits_allow(place->node, mode, as_real_user) ? 0 : -EACCES;
    return as_real_user ? access_as_real_user(place, mode) : access_on_host(place, mode);
}

bool rights_owns(const struct stat *status)
{
    return status->st_uid == current->process->credentials.fsuid || credentials_capable(CAP_FOWNER);
}

long rights_check_removal(const struct place *directory, const struct place *victim)
{
    long error = rights_check(directory, W_OK | X_OK, false);

    if (!error && place_mode(directory) & S_ISVTX && !rights_owns(&directory->host_status) &&
        !rights_owns(&victim->host_status))
        return -EPERM;
    return error;
}

void rights_set(struct node *node, mode_t mode, uid_t uid, gid_t gid)
{
    node->has_own_rights = true;
    node->mode = mode;
    node->uid = uid;
    node->gid = gid;
    has_closed_directories |= S_ISDIR(mode) && (mode & ANY_EXECUTE) != ANY_EXECUTE;
}

/* Once the run has ended there is no current process, and the supervisor may look anywhere. */
bool rights_have_closed_directories(void)
{
    return has_closed_directories && !outcome->end && !credentials_capable(CAP_DAC_OVERRIDE);
}

bool rights_allow_search(const struct node *directory)
{
    return !directory->has_own_rights || bits_allow(directory, X_OK, false);
}

/* The permissions that a real directory's default access list allows, or -1 if it has none. */
static int read_default_rights(const struct place *directory)
{
    char path[PATH_CANONICAL_BYTES];
    struct {
        struct posix_acl_xattr_header header;
        struct posix_acl_xattr_entry entries[512];
    } list;
    int rights = 0;
    ssize_t size = getxattr(attributes_whole_host_path(directory, path), "system.posix_acl_default",
                            &list, sizeof list);

    if (size <= (ssize_t)sizeof list.header)
        return -1;
    for (size_t i = 0; i < (size - sizeof list.header) / sizeof *list.entries; i++) {
        int tag = list.entries[i].e_tag, allowed = list.entries[i].e_perm;

        if (tag == ACL_USER_OBJ || tag == ACL_OTHER)
            rights |= allowed << (tag == ACL_OTHER ? 0 : 6);
        else if (tag == ACL_GROUP_OBJ || tag == ACL_MASK) /* the mask comes later */
            rights = (rights & ~S_IRWXG) | allowed << 3;
    }
    return rights;
}

struct stat rights_for_new_file(const struct place *directory, mode_t mode)
{
    const struct credentials *who = &current->process->credentials;
    struct node *parent = place_node(directory);
    bool passes_group = place_mode(directory) & S_ISGID;
    gid_t gid = passes_group ? directory->host_status.st_gid : who->fsgid;

    if (!parent->knows_default_rights)
        parent->default_rights = read_default_rights(directory);
    parent->knows_default_rights = true;
    if (!S_ISLNK(mode))
        mode &= ~(parent->default_rights < 0 ? current->directories->umask
                                             : ACCESSPERMS & ~parent->default_rights);
    if (S_ISDIR(mode))
        mode = (mode & ~(S_ISUID | S_ISGID)) | (passes_group ? S_ISGID : 0);
    else if (mode & S_IXGRP && !credentials_in_group(gid) && !credentials_capable(CAP_FSETID))
        mode &= ~S_ISGID;
    return (struct stat){.st_mode = mode, .st_uid = who->fsuid, .st_gid = gid};
}
