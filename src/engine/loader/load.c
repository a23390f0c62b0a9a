/* The initial stack pointer is fixed by the seed, and the vectors and strings lie above it: so
 * their lengths move nothing else. */
#include "engine/loader/program.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "engine/cpu/description.h"
#include "engine/loader/image.h"
#include "engine/loader/vdso.h"
#include "engine/machine/entropy.h"
#include "engine/machine/model.h"
#include "engine/machine/outcome.h"
#include "engine/machine/settings.h"
#include "engine/memory/placement.h"
#include "engine/memory/shared.h"
#include "engine/task/process.h"
#include "engine/task/rows.h"

#define FIRST_STACK_BYTES (64 * MIB) /* beyond this, it grows on demand */
#define SMALLEST_STACK_BYTES (16 * KIB)

enum {
    RANDOM_BYTES = 16,
    AUXILIARY_ENTRIES = 21
};

struct stack_layout {
    guest_addr pointer, random, platform, arguments, environment, path, end;
};

static struct stack_layout lay_out_stack(const struct program *program)
{
    size_t words =
        1 + program->arguments.count + 1 + program->environment.count + 1 + 2UL * AUXILIARY_ENTRIES;
    struct stack_layout stack = {.pointer = placement_of_stack_pointer()};

    stack.random = ALIGN_UP(stack.pointer + words * sizeof(uint64_t), 64);
    stack.platform = stack.random + RANDOM_BYTES;
    stack.arguments = stack.random + 64;
    stack.environment = stack.arguments + program->arguments.size;
    stack.path = stack.environment + program->environment.size;
    stack.end = ALIGN_UP(stack.path + strlen(program->path) + 1 + sizeof(uint64_t), PAGE_BYTES);
    return stack;
}

static bool map_stack(const struct stack_layout *stack, bool executable)
{
    uint64_t limit = current->process->limits[RLIMIT_STACK].rlim_cur;
    guest_addr start = ALIGN_UP(
        stack->pointer - MAX(MIN(limit, FIRST_STACK_BYTES), SMALLEST_STACK_BYTES), PAGE_BYTES);

    space_limit_stack(limit, 0);
    return space_map_labelled(start, stack->end - start,
                              PROT_READ | PROT_WRITE | (executable ? PROT_EXEC : 0),
                              SPACE_STACK) == 0;
}

static uint64_t *write_strings(uint64_t *vector, guest_addr place, const struct strings *strings)
{
    if (strings->size)
        memcpy(guest_pointer(place), strings->bytes, strings->size);
    for (size_t i = 0; i < strings->count; i++) {
        *vector++ = place;
        place += strlen(guest_pointer(place)) + 1;
    }
    *vector++ = 0;
    return vector;
}

static void write_stack(const struct program *program, const struct stack_layout *stack,
                        const struct image *image)
{
    uint64_t *vector = guest_pointer(stack->pointer);

    guest_writable_bytes(stack->pointer, stack->end - stack->pointer);
    *vector++ = program->arguments.count;
    vector = write_strings(vector, stack->arguments, &program->arguments);
    vector = write_strings(vector, stack->environment, &program->environment);
    memcpy(vector, image->auxiliary_vector, image->auxiliary_bytes);
    entropy_fill(guest_pointer(stack->random), RANDOM_BYTES);
    strcpy(guest_pointer(stack->platform), cpu_capabilities().platform);
    memcpy(guest_pointer(stack->path), program->path, strlen(program->path) + 1);
}

static void set_auxiliary_vector(struct image *image, const struct elf *elf,
                                 const struct elf_image *main, guest_addr interpreter_base,
                                 const struct stack_layout *stack)
{
    const struct credentials *credentials = &current->process->credentials;
    const struct cpu_capabilities capabilities = cpu_capabilities();
    const uint64_t vector[AUXILIARY_ENTRIES][2] = {
        {AT_SYSINFO_EHDR, settings->clock_gain > 1 ? 0 : vdso_map()}, /* it knows of no gain */
        {AT_MINSIGSTKSZ, capabilities.signal_stack_bytes},
        {AT_HWCAP, capabilities.hwcap},
        {AT_PAGESZ, PAGE_BYTES},
        {AT_CLKTCK, MODEL_CLOCK_TICKS_PER_SECOND},
        {AT_PHDR, main->segments},
        {AT_PHENT, sizeof(Elf64_Phdr)},
        {AT_PHNUM, elf->header.e_phnum},
        {AT_BASE, interpreter_base},
        {AT_FLAGS, 0},
        {AT_ENTRY, main->entry},
        {AT_UID, credentials->uid},
        {AT_EUID, credentials->euid},
        {AT_GID, credentials->gid},
        {AT_EGID, credentials->egid},
        {AT_SECURE, 0},
        {AT_RANDOM, stack->random},
        {AT_HWCAP2, capabilities.hwcap2},
        {AT_EXECFN, stack->path},
        {AT_PLATFORM, stack->platform},
        {AT_NULL, 0},
    };

    memcpy(image->auxiliary_vector, vector, sizeof vector);
    image->auxiliary_bytes = sizeof vector;
}

/* A name also stands for its numbered versions: php-fpm for php-fpm8.2. */
static bool is_named(const char *path, const char *name)
{
    if (strchr(name, '/'))
        return strcmp(path, name) == 0;

    const char *last_part = basename(path);
    size_t length = strlen(name);
    return strncmp(last_part, name, length) == 0 &&
           !last_part[length + strspn(last_part + length, "0123456789.")];
}

/* `steady mark` is no part of the work, and its count would differ between builds of steady. */
static bool is_mark(const struct program *program)
{
    return (is_named(program->path, "steady") || is_named(program->path, "steady-tools")) &&
           program->arguments.count == 3 &&
           strcmp(strchr(program->arguments.bytes, 0) + 1, "mark") == 0;
}

static struct image *describe(const struct program *program, const struct elf_image *main,
                              const struct stack_layout *stack)
{
    struct image *image = shared_alloc(sizeof *image);
    const char *path = program->main.file->path;

    *image = (struct image){
        .references = 1,
        .file = file_hold(program->main.file),
        .path = shared_strdup(path),
        .arguments_start = stack->arguments,
        .arguments_end = stack->environment,
        .environment_start = stack->environment,
        .environment_end = stack->path,
        .stack_start = stack->pointer,
        .code_start = main->code_start,
        .code_end = main->code_end,
        .selected =
            !is_mark(program) && (!settings->only[0] || is_named(program->path, settings->only) ||
                                  is_named(path, settings->only)),
    };
    snprintf(image->name, sizeof image->name, "%s", basename(program->path));
    return image;
}

void program_load(void *opened)
{
    struct program *program = opened;
    struct stack_layout stack = lay_out_stack(program);
    struct elf_image main, interpreter = {0};

    if (strcmp(basename(program->path), ENGINE_NAME) == 0)
        outcome_refuse("steady cannot count itself, since both engines need the same addresses; "
                       "leave out the inner one, or use `steady time`");
    if (!elf_map(&program->main.elf, &program->main.source, placement_of_program(), &main) ||
        (program->interpreter.file &&
         !elf_map(&program->interpreter.elf, &program->interpreter.source, 0, &interpreter)) ||
        !map_stack(&stack, main.wants_executable_stack))
        outcome_refuse("cannot load '%s': it needs addresses that steady keeps for itself, such as "
                       "those just below 1 TiB",
                       program->path);

    const char *sanitizer = elf_find_sanitizer(&program->main.elf, &main);
    if (sanitizer)
        outcome_refuse("'%s' is built with %s, which needs the addresses that steady itself uses; "
                       "count a build without it, or use `steady time`",
                       program->path, sanitizer);

    struct image *image = describe(program, &main, &stack);
    set_auxiliary_vector(image, &program->main.elf, &main, interpreter.bias, &stack);
    write_stack(program, &stack, image);
    image_release(current->process->image);
    current->process->image = image;
    memset(current->name, 0, sizeof current->name);
    memcpy(current->name, image->name, strnlen(image->name, sizeof current->name - 1));
    cpu_reset(thread_cpu(current), program->interpreter.file ? interpreter.entry : main.entry,
              stack.pointer);
    program_destroy(program);
    rows_start(current, NULL);
}
