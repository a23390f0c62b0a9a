/* Tries a system call with each of its pointers bad in each way, and expects EFAULT.
 *
 * A row is `CALL(name, arguments...)`, with each pointer written as IN, OUT or the like, at any
 * depth. The arguments are evaluated anew for each trial, and the descriptors that they open are
 * closed after it. A first trial with good pointers shows that nothing else is wrong with a row. */
#pragma once

#include <sys/uio.h>

#include "tasks.h"

enum {
    PAGE = 4096,
    FIRST_TRIAL_FD = 3,
    TRIAL_FDS = 6,
};

#define ENGINE_ADDRESS ((char *)0xffc0000000) /* its code cache; natively, nothing */

enum use {
    IS_WRITTEN = 1,
    MAY_BE_NULL = 2,
    MAY_BE_CUT = 4, /* how much of a partly good buffer is used differs between kernels */
};

enum flaw {
    UNMAPPED,
    NO_ACCESS,
    BEYOND_FILE,
    READ_ONLY,
    STRADDLING,
    NULL_POINTER,
    NON_CANONICAL,
    WRAPPING,
    IN_ENGINE,
    FLAW_COUNT
};

static const char *const flaw_names[FLAW_COUNT] = {
    "unmapped", "PROT_NONE",     "beyond its file", "read-only",     "straddling",
    "null",     "non-canonical", "wrapping",        "in the engine",
};

static struct {
    char *writable, *hole, *read_only, *no_access, *beyond_file; /* a page each */
} pages;

static struct trial {
    int target; /* the pointer to spoil, in order of evaluation; -1 for none */
    enum flaw flaw;
    int pointers;
    size_t used_bytes;
    const char *spoiled; /* its text; null if the flaw does not apply to it */
    int use;
} trial;

static int failures;

static inline char *map_page(char *address, int protection, int fd, off_t offset)
{
    EXPECT(mmap(address, PAGE, protection, MAP_SHARED | MAP_FIXED, fd, offset) == address);
    return address;
}

static inline void prepare_pages(void)
{
    char *base = mmap(NULL, 5L * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int fd = memfd_create("pages", 0);

    EXPECT(base != MAP_FAILED && ftruncate(fd, PAGE) == 0);
    pages.writable = map_page(base, PROT_READ | PROT_WRITE, fd, 0);
    pages.hole = base + PAGE;
    pages.read_only = map_page(base + 2L * PAGE, PROT_READ, fd, 0);
    pages.no_access = base + 3L * PAGE;
    pages.beyond_file = map_page(base + 4L * PAGE, PROT_READ | PROT_WRITE, fd, PAGE);
    EXPECT(munmap(pages.hole, PAGE) == 0 && close(fd) == 0);
}

/* Its end lies in the hole. Futexes must stay aligned. */
static inline void *straddling(const void *contents, size_t size)
{
    size_t inside = size % sizeof(int) ? size - 1 : size - sizeof(int);

    return memcpy(pages.hole - inside, contents, inside);
}

static inline void *spoil(void *good, size_t size)
{
    switch (trial.flaw) {
    case UNMAPPED:
        return pages.hole;
    case NO_ACCESS:
        return pages.no_access;
    case BEYOND_FILE:
        return pages.beyond_file;
    case READ_ONLY:
        return pages.read_only + ((char *)good - pages.writable);
    case STRADDLING:
        return straddling(good, size);
    case NON_CANONICAL:
        return (void *)((uintptr_t)good | 1UL << 63);
    case WRAPPING:
        return (void *)-8L;
    case IN_ENGINE:
        return ENGINE_ADDRESS;
    default:
        return NULL;
    }
}

/* A copy of `contents`, or of zeros, unless this is the pointer to spoil. */
static inline void *pointer(const char *text, const void *contents, size_t size, int use)
{
    char *good = pages.writable + trial.used_bytes;

    trial.used_bytes += (size + 15) / 16 * 16;
    contents ? memcpy(good, contents, size) : memset(good, 0, size);
    if (trial.pointers++ != trial.target || (trial.flaw == READ_ONLY && !(use & IS_WRITTEN)) ||
        (trial.flaw == NULL_POINTER && use & MAY_BE_NULL))
        return good;
    trial.spoiled = text;
    trial.use = use;
    return spoil(good, size);
}

#define VALUE(use, type, ...)                                                                      \
    pointer(#type, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), use)
#define IN(type, ...) VALUE(0, type, __VA_ARGS__)
#define IN_OUT(type, ...) VALUE(IS_WRITTEN, type, __VA_ARGS__)
#define OUT(type) pointer(#type, NULL, sizeof(type), IS_WRITTEN)
#define OPTIONAL_IN(type, ...) VALUE(MAY_BE_NULL, type, __VA_ARGS__)
#define OPTIONAL_IN_OUT(type, ...) VALUE(MAY_BE_NULL | IS_WRITTEN, type, __VA_ARGS__)
#define OPTIONAL_OUT(type) pointer(#type, NULL, sizeof(type), IS_WRITTEN | MAY_BE_NULL)
#define STRING(text) pointer(text, text, strlen(text) + 1, 0)
#define DATA_IN(size) pointer("data", NULL, size, MAY_BE_CUT)
#define DATA_OUT(size) pointer("data", NULL, size, MAY_BE_CUT | IS_WRITTEN)
#define VECTOR_IN(size) IN(struct iovec, {DATA_IN(size), size})
#define VECTOR_OUT(size) IN(struct iovec, {DATA_OUT(size), size})

static inline void complain(int line, const char *name, long result, int error)
{
    dprintf(STDERR_FILENO, "line %d: %s with %s %s gave %ld (%s)\n", line, name,
            trial.spoiled ? trial.spoiled : "all", trial.spoiled ? flaw_names[trial.flaw] : "good",
            result, result < 0 ? strerror(error) : "no error");
    failures++;
}

/* Judges a trial, and sets up the next. Returns whether there is one. */
static inline bool judge(int line, const char *name, int good_error, long result)
{
    int error = result < 0 ? errno : 0;
    bool is_cut = trial.flaw == STRADDLING && trial.use & MAY_BE_CUT && !error;
    struct trial next = {.target = trial.target, .flaw = trial.flaw + 1};

    for (int fd = FIRST_TRIAL_FD; fd < FIRST_TRIAL_FD + TRIAL_FDS; fd++)
        close(fd);
    if (trial.target < 0 && error != good_error) {
        /* An older kernel, a container or a file system may lack the call. */
        if (under_steady() || (error != ENOSYS && error != EPERM && error != EOPNOTSUPP))
            complain(line, name, result, error);
        return false;
    }
    if (trial.spoiled && error != EFAULT && !is_cut)
        complain(line, name, result, error);
    if (trial.target < 0 || next.flaw == FLAW_COUNT)
        next = (struct trial){.target = trial.target + 1};
    bool goes_on = next.target < trial.pointers;

    trial = next;
    return goes_on;
}

/* For a call that fails with `error` when its pointers are good. */
#define FAILING_CALL(error, name, ...)                                                             \
    do {                                                                                           \
        trial = (struct trial){.target = -1};                                                      \
        while (judge(__LINE__, #name, error, syscall(SYS_##name, __VA_ARGS__)))                    \
            continue;                                                                              \
    } while (0)

#define CALL(name, ...) FAILING_CALL(0, name, __VA_ARGS__)
