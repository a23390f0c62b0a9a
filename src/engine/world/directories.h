/* What CLONE_FS shares: the working directory and the umask. */
#pragma once

struct directories;

struct directories *directories_hold(struct directories *directories);
struct directories *directories_copy(const struct directories *directories);
void directories_release(struct directories *directories);
