/* For the calls that give the guest two descriptors at once. */
#pragma once

#include "engine/io/file.h"

/* Gives both files to new descriptors and tells the guest which, or releases both. */
long descriptor_pair_install(struct file *files[2], bool close_on_exec, guest_addr fds_out);
