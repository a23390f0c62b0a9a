/* What each call deals with, so that `steady verify` can name it. Paths are noted as they are
 * resolved, so only descriptors are listed here. */
#include "engine/linux/syscall_digest.h"

#include "engine/fs/fs.h"
#include "engine/io/descriptors.h"
#include "engine/linux/numbers.h"
#include "engine/linux/syscall.h"

static enum digest_kind kind_of(int number)
{
    switch (number) {
    case __NR_stat:
    case __NR_lstat:
    case __NR_fstat:
    case __NR_newfstatat:
    case __NR_statx:
        return DIGEST_STATUS;
    case __NR_getdents:
    case __NR_getdents64:
        return DIGEST_LISTING;
    case __NR_read:
    case __NR_readv:
    case __NR_pread64:
    case __NR_preadv:
    case __NR_preadv2:
    case __NR_write:
    case __NR_writev:
    case __NR_pwrite64:
    case __NR_pwritev:
    case __NR_pwritev2:
    case __NR_sendfile:
    case __NR_splice:
    case __NR_copy_file_range:
    case __NR_lseek:
    case __NR_ioctl:
    case __NR_fcntl:
    case __NR_flock:
    case __NR_fgetxattr:
    case __NR_flistxattr:
    case __NR_bind:
    case __NR_connect:
    case __NR_accept:
    case __NR_accept4:
    case __NR_getsockname:
    case __NR_getpeername:
    case __NR_getsockopt:
    case __NR_recvfrom:
    case __NR_recvmsg:
    case __NR_recvmmsg:
    case __NR_sendto:
    case __NR_sendmsg:
    case __NR_sendmmsg:
        return DIGEST_CONTENTS;
    default:
        return DIGEST_OTHER;
    }
}

void syscall_add_to_digest(int number, const uint64_t *regs, long result)
{
    enum digest_kind kind = kind_of(number);
    int fd = (int)regs[number == __NR_sendfile ? RSI : RDI];
    bool has_descriptor = kind != DIGEST_OTHER && number != __NR_stat && number != __NR_lstat;
    struct file *file = has_descriptor ? descriptor_file_or_path(fd) : NULL;

    if (file)
        fs_file_path(file);
    digest_end_call(syscall_name(number) ? syscall_name(number) : "unknown", result, kind, file);
}
