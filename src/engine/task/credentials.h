/* Who a process is. The guest's ids are kept here; the host process takes them on only so that the
 * host checks files as it would for the guest, and keeps its own saved id to get back. */
#pragma once

#include <linux/capability.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define ALL_CAPABILITIES ((1ULL << (CAP_CHECKPOINT_RESTORE + 1)) - 1)

struct thread;

struct credentials {
    uid_t uid, euid, suid, fsuid;
    gid_t gid, egid, sgid, fsgid;
    size_t group_count;
    gid_t *groups; /* sorted */
    uint64_t effective, permitted, inheritable, bounding, ambient;
    uint32_t secure_bits;
    uint64_t version; /* equal versions have equal ids and groups */
};

void credentials_from_host(struct credentials *credentials);
void credentials_copy(struct credentials *to, const struct credentials *from);
void credentials_free(struct credentials *credentials);

/* These ask about the current process. */
bool credentials_capable(int capability);
bool credentials_in_group(gid_t gid);

/* Whether all the ids of `other` are the current real ones, or `capability` makes up for it. */
bool credentials_may_inspect(const struct credentials *other, int capability);

/* Gives the current process the ids and groups of `wanted`, and the capabilities that follow.
 * Returns 0, or the host's refusal with nothing changed. The groups are copied. */
long credentials_change(const struct credentials *wanted);
void credentials_exec(struct credentials *credentials);

/* Runs when the baton comes to a thread, so that the host checks files with its credentials. */
void credentials_apply(const struct thread *thread);

/* Takes on the ids that the engine was started with, until the next `credentials_apply`. */
void credentials_apply_host(void);
