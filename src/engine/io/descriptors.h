/* The guest's descriptor tables. Host descriptor numbers never show. */
#pragma once

#include "engine/io/file.h"

struct descriptor_table;

/* The current thread's file, or null. Not held: hold it across anything that may block. An O_PATH
 * descriptor gives null, as most calls refuse it, except from the second. */
struct file *descriptor_file(int fd);
struct file *descriptor_file_or_path(int fd);

/* For looking into any table. Every open descriptor is below `descriptors_size`. */
struct file *descriptors_get(const struct descriptor_table *table, int fd);
int descriptors_size(const struct descriptor_table *table);

/* Gives the caller's reference to the lowest free descriptor. Returns that, or -EMFILE with the
 * file released. */
long descriptor_install(struct file *file, bool close_on_exec);
long descriptor_install_from(int lowest, struct file *file, bool close_on_exec);
long descriptor_close(int fd);

/* The current process may open descriptors below this. */
int descriptor_limit(void);
bool descriptor_is_available(void);

/* Gives the caller's reference to `fd`, and closes what was there. */
void descriptors_put(struct descriptor_table *table, int fd, struct file *file, bool close_on_exec);

/* For an open descriptor. */
bool descriptors_closes_on_exec(const struct descriptor_table *table, int fd);
void descriptors_set_close_on_exec(struct descriptor_table *table, int fd, bool close_on_exec);

struct descriptor_table *descriptors_create(void);
struct descriptor_table *descriptors_hold(struct descriptor_table *table);
struct descriptor_table *descriptors_copy(const struct descriptor_table *table);
void descriptors_release(struct descriptor_table *table);

/* Gives the current thread a table of its own. */
void descriptors_unshare(void);

/* Unshares the current thread's table first. */
void descriptors_close_on_exec(void);
