#include "native/layout.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/installation.h"
#include "base/macros.h"
#include "base/random.h"
#include "native/helpers/protocol.h"

#define STACK_VARIABLE "STEADY_STACK_PADDING"
#define STRINGS_VARIABLE "STEADY_ENVIRONMENT_PADDING"

enum {
    /* Of the stack pointer and of malloc's blocks, so a finer offset would be rounded away. */
    ALIGNMENT = 16,
    /* The constant size: or the next multiple of it, for a larger environment. */
    TOTAL_BYTES = 32 << 10,
    /* Enough to reach every set of a TLB. */
    HEAP_PAGES = 64,
};

struct program_kind {
    bool is_script, is_32_bit, is_static;
};

static bool has_interpreter(int fd, const Elf64_Ehdr *header)
{
    Elf64_Phdr segment;

    for (size_t i = 0; i < header->e_phnum; i++)
        if (pread(fd, &segment, sizeof segment, (off_t)(header->e_phoff + i * sizeof segment)) ==
                sizeof segment &&
            segment.p_type == PT_INTERP)
            return true;
    return false;
}

static struct program_kind inspect(const char *program)
{
    int fd = open(program, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct program_kind kind = {0};
    Elf64_Ehdr header = {0};

    if (fd < 0)
        return kind;
    if (read(fd, &header, sizeof header) > 0 && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0) {
        kind.is_32_bit = header.e_ident[EI_CLASS] == ELFCLASS32;
        kind.is_static = !kind.is_32_bit && !has_interpreter(fd, &header);
    }
    kind.is_script = memcmp(header.e_ident, "#!", 2) == 0;
    close(fd);
    return kind;
}

static char *padding(const char *name, size_t length)
{
    return xasprintf("%s=%*s", name, (int)length, "");
}

static bool is_named(const char *variable, const char *name)
{
    return strncmp(variable, name, strlen(name)) == 0 && variable[strlen(name)] == '=';
}

/* Adds `value` to the end of a list of colon-separated items. */
static void extend_variable(struct layout *layout, const char *name, const char *value)
{
    for (size_t i = 0; i < layout->environment.count; i++) {
        char *old = layout->environment.items[i];

        if (is_named(old, name)) {
            layout->environment.items[i] = xasprintf("%s:%s", old, value);
            free(old);
            return;
        }
    }
    VECTOR_PUSH(&layout->environment, xasprintf("%s=%s", name, value));
}

static void add_heap_offset(struct layout *layout, struct program_kind kind, struct random *random)
{
    char *library = installation_helper_path("steady-heap-offset.so");
    uint64_t bytes = ALIGNMENT * random_below(random, HEAP_PAGES * LAYOUT_PAGE_BYTES / ALIGNMENT);
    uint64_t pages = 1 + random_below(random, HEAP_PAGES);

    if (kind.is_32_bit || kind.is_static)
        layout->heap_obstacle = kind.is_static ? "the program is static" : "the program is 32-bit";
    else if (strpbrk(library, ": "))
        layout->heap_obstacle = "steady's own path has a space or colon, which LD_PRELOAD forbids";
    if (!layout->heap_obstacle) {
        extend_variable(layout, "LD_PRELOAD", library);
        /* AddressSanitizer would refuse to start behind another library. */
        extend_variable(layout, "ASAN_OPTIONS", "verify_asan_link_order=0");
        VECTOR_PUSH(&layout->environment,
                    xasprintf(HEAP_OFFSET_VARIABLE "=%010llu",
                              (unsigned long long)(bytes * HEAP_OFFSET_SCALE + pages)));
    }
    free(library);
}

/* What the kernel will put on the stack that varies from one command to another. */
static size_t stack_bytes(const struct layout *layout, struct program_kind kind,
                          const char *program, char *const *argv)
{
    size_t strings = strlen(program) + 1, pointers = layout->environment.count;

    for (size_t i = 0; i < layout->environment.count; i++)
        strings += strlen(layout->environment.items[i]) + 1;
    /* An interpreter gets the script's path in place of argv[0]. */
    for (size_t i = 0; argv[i]; i++, pointers++)
        strings += strlen(i == 0 && kind.is_script ? program : argv[i]) + 1;

    /* The two parts are aligned apart. A script's interpreter takes one pointer more. */
    size_t pointer_bytes = (pointers + kind.is_script + 3) * (kind.is_32_bit ? 4 : 8);

    return strings + ALIGN_DOWN(pointer_bytes, ALIGNMENT);
}

struct layout layout_create(uint64_t seed, const char *program, char *const *argv)
{
    struct random random = random_from_seed(seed, 0);
    size_t stack_offset = ALIGNMENT * random_below(&random, LAYOUT_PAGE_BYTES / ALIGNMENT);
    size_t strings_offset = random_below(&random, LAYOUT_PAGE_BYTES);
    struct program_kind kind = inspect(program);
    struct layout layout = {0};

    VECTOR_PUSH(&layout.environment, padding(STACK_VARIABLE, 0));
    for (char **variable = environ; *variable; variable++)
        if (!is_named(*variable, STACK_VARIABLE) && !is_named(*variable, STRINGS_VARIABLE) &&
            !is_named(*variable, HEAP_OFFSET_VARIABLE))
            VECTOR_PUSH(&layout.environment, xstrdup(*variable));
    add_heap_offset(&layout, kind, &random);
    VECTOR_PUSH(&layout.environment, padding(STRINGS_VARIABLE, strings_offset));

    size_t used = stack_bytes(&layout, kind, program, argv);
    size_t total = ALIGN_UP(used - strings_offset + LAYOUT_PAGE_BYTES, TOTAL_BYTES) + stack_offset;

    free(layout.environment.items[0]);
    layout.environment.items[0] = padding(STACK_VARIABLE, total - used);
    VECTOR_PUSH(&layout.environment, NULL);
    return layout;
}

void layout_free(struct layout *layout)
{
    for (size_t i = 0; i < layout->environment.count; i++)
        free(layout->environment.items[i]);
    free(layout->environment.items);
}
