#include "symbols/symbol_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fingerprint.h"
#include "base/macros.h"
#include "base/search.h"
#include "symbols/debug_file.h"
#include "symbols/image.h"
#include "symbols/machine_code.h"
#include "symbols/zstd_dwarf.h"

struct symbol_file {
    Dwfl *session;
    Dwfl_Module *module;
    Elf *elf;
    GElf_Addr bias; /* that the session adds to the file's addresses */
    int fd;
    struct stat opened;
    struct function_table functions;

    /* These are read on first use. */
    struct image *image;
    struct zstd_dwarf *expanded;
    struct line_table *lines;
    struct scope_table *scopes;
    uint64_t debug_shift; /* from the file's addresses to those of its debugging information */
};

struct symbol_file *symbol_file_open(const char *path, const struct symbol_wishes *wishes)
{
    static const Dwfl_Callbacks callbacks = {
        .find_debuginfo = debug_file_find,
        .section_address = dwfl_offline_section_address,
    };
    struct symbol_file *file = xcalloc(1, sizeof *file);

    file->session = dwfl_begin(&callbacks);
    file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->fd < 0 && (errno == EMFILE || errno == ENFILE))
        die_errno("cannot read the symbols of '%s'", path);
    if (file->fd >= 0 && fstat(file->fd, &file->opened) == 0 && S_ISREG(file->opened.st_mode))
        file->module = dwfl_report_elf(file->session, path, path, file->fd, 0, true);
    if (!file->module && file->fd >= 0)
        close(file->fd);
    dwfl_report_end(file->session, NULL, NULL);
    file->elf = file->module ? dwfl_module_getelf(file->module, &file->bias) : NULL;
    if (!file->elf) {
        symbol_file_close(file);
        return NULL;
    }
    file->functions = function_table_read(file->module, wishes);
    return file;
}

void symbol_file_close(struct symbol_file *file)
{
    if (!file)
        return;
    function_table_free(&file->functions);
    if (file->image)
        image_free(file->image);
    free(file->image);
    scope_table_free(file->scopes);
    line_table_free(file->lines);
    zstd_dwarf_close(file->expanded);
    dwfl_end(file->session);
    free(file);
}

Elf *symbol_file_elf(const struct symbol_file *file)
{
    return file->elf;
}

uint64_t symbol_file_version(const struct symbol_file *file)
{
    return fingerprint_version(&file->opened);
}

const struct function_range *symbol_file_ranges(const struct symbol_file *file, size_t *count)
{
    *count = file->functions.ranges.count;
    return file->functions.ranges.items;
}

const struct function_range *symbol_file_find(const struct symbol_file *file, uint64_t offset)
{
    return LAST_AT_OR_BELOW(file->functions.ranges.items, file->functions.ranges.count, offset);
}

uint64_t symbol_file_address(const struct symbol_file *file, uint64_t offset)
{
    return function_table_address(&file->functions, offset);
}

/* The run may have written a new program over the one that it ran. */
static bool is_unchanged(const struct symbol_file *file)
{
    struct stat now;

    return fstat(file->fd, &now) == 0 && now.st_size == file->opened.st_size &&
           memcmp(&now.st_mtim, &file->opened.st_mtim, sizeof now.st_mtim) == 0;
}

const uint8_t *symbol_file_code(const struct symbol_file *file, uint64_t offset, size_t *bytes)
{
    size_t file_bytes = 0;
    const char *contents = is_unchanged(file) ? elf_rawfile(file->elf, &file_bytes) : NULL;

    if (!contents || offset >= file_bytes)
        return NULL;
    *bytes = MIN(file_bytes - offset, MAX_INSTRUCTION_BYTES);
    return (const uint8_t *)contents + offset;
}

static struct branch_target target_at(const struct symbol_file *file, uint64_t offset)
{
    size_t bytes = 0;
    const uint8_t *code = symbol_file_code(file, offset, &bytes);

    return code ? machine_code_target(code, bytes, symbol_file_address(file, offset))
                : (struct branch_target){0};
}

const char *symbol_file_import(struct symbol_file *file, uint64_t offset)
{
    struct branch_target target = target_at(file, offset);

    if (target.address && !target.is_slot &&
        function_table_offset(&file->functions, target.address, &offset) &&
        symbol_file_find(file, offset)->traits.is_stub)
        target = target_at(file, offset);
    if (!target.is_slot)
        return NULL;
    if (!file->image) {
        file->image = xcalloc(1, sizeof *file->image);
        *file->image = image_read(file->elf);
    }

    const struct image_section *section = image_section_at(file->image, target.address);
    const struct image_relocation *slot = image_relocation_at(file->image, target.address);

    if (!slot || !section || section->kind != SECTION_SLOTS)
        return NULL;
    /* In a static program, the slot names the function that will fill it. */
    if (!slot->symbol && function_table_offset(&file->functions, slot->addend, &offset))
        return symbol_file_find(file, offset)->symbol;
    return slot->symbol;
}

static Dwarf *find_dwarf(struct symbol_file *file)
{
    Dwarf_Addr bias = 0;
    Dwarf *dwarf = dwfl_module_getdwarf(file->module, &bias);
    const char *own_path = NULL, *debug_path = NULL;

    file->debug_shift = dwarf ? file->bias - bias : 0;
    dwfl_module_info(file->module, NULL, NULL, NULL, NULL, NULL, &own_path, &debug_path);
    file->expanded = zstd_dwarf_open(debug_path ?: own_path);
    return file->expanded ? file->expanded->dwarf : dwarf;
}

static struct line_table *lines_of(struct symbol_file *file)
{
    return file->lines =
               file->lines ?: line_table_create(is_unchanged(file) ? find_dwarf(file) : NULL);
}

static uint64_t debug_address(struct symbol_file *file, uint64_t offset)
{
    lines_of(file);
    return symbol_file_address(file, offset) + file->debug_shift;
}

bool symbol_file_has_lines(struct symbol_file *file)
{
    return !line_table_is_empty(lines_of(file));
}

struct source_line symbol_file_line(struct symbol_file *file, uint64_t offset)
{
    uint64_t address = debug_address(file, offset);

    return line_table_find(file->lines, address);
}

struct scope_table *symbol_file_scopes(struct symbol_file *file)
{
    return file->scopes = file->scopes ?: scope_table_create(lines_of(file));
}

uint32_t symbol_file_scope(struct symbol_file *file, uint64_t offset, uint64_t *bytes)
{
    struct scope_table *scopes = symbol_file_scopes(file);

    return scope_table_find(scopes, debug_address(file, offset), bytes);
}
