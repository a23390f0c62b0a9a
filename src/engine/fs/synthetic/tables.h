/* The tables of the synthetic tree, and shorthand for their rows. */
#pragma once

#include "engine/fs/synthetic/synthetic.h"

#define SPELLED(token) #token
#define TEXT_OF(number) SPELLED(number)
#define LINE_OF(number) TEXT_OF(number) "\n"

// clang-format off
#define DIRECTORY(name_, ...) \
    {.name = (name_), .mode = S_IFDIR | 0555, .children = (const struct synthetic_entry[]){__VA_ARGS__, {0}}}
#define DIRECTORY_OF(name_, table) {.name = (name_), .mode = S_IFDIR | 0555, .children = (table)}
#define EMPTY_DIRECTORY(name_) {.name = (name_), .mode = S_IFDIR | 0555, .complete = true}
#define NUMBERED(name_, numbering_, table) \
    {.name = (name_), .mode = S_IFDIR | 0555, .numbering = &(numbering_), .children = (table)}
#define FIXED(name_, text_) {.name = (name_), .mode = S_IFREG | 0444, .text = (text_)}
#define PRINTED(name_, print_) {.name = (name_), .mode = S_IFREG | 0444, .print = (print_)}
#define LINK(name_, text_) {.name = (name_), .mode = S_IFLNK | 0777, .text = (text_)}
#define PRINTED_LINK(name_, print_) {.name = (name_), .mode = S_IFLNK | 0777, .print = (print_)}
#define ABSENT(name_) {.name = (name_)}
// clang-format on

extern const struct synthetic_entry dev_entries[], proc_entries[], sys_entries[];
extern const struct synthetic_entry proc_sys_entries[], proc_net_entries[], cpu_entries[];

/* What a process and each of its threads have alike, and what only a process has. */
extern const struct synthetic_entry task_entries[], process_entries[];
extern const struct numbering process_numbering, core_numbering;

/* For a `struct numbering`: offers 0 to `count` - 1. */
void synthetic_offer_below(int count, void (*offer)(int number, void *context), void *context);

/* The thread that a subject stands for: its process's leader, unless it names another. May be null.
 */
struct thread *subject_thread(const struct subject *subject);

void print_cpuinfo(FILE *out, const struct subject *subject);
void print_core_list(FILE *out, const struct subject *subject);
void print_core_mask(FILE *out, const struct subject *subject);
void print_mounts(FILE *out, const struct subject *subject);
void print_mountinfo(FILE *out, const struct subject *subject);
void print_maps(FILE *out, const struct subject *subject);
void print_smaps(FILE *out, const struct subject *subject);
void print_smaps_rollup(FILE *out, const struct subject *subject);

/* A set of cores, as "0-2,5" and as "27". Neither ends the line. */
void cores_print_list(FILE *out, const uint64_t *cores);
void cores_print_mask(FILE *out, const uint64_t *cores);

/* The size of a thread's address space. */
uint64_t memory_virtual_bytes(const struct thread *thread);
