#include "engine/loader/vdso.h"

#include <string.h>
#include <sys/mman.h>

#include "engine/machine/outcome.h"
#include "engine/memory/placement.h"
#include "engine/memory/space.h"
#include "engine/sched/clock.h"

static const char DATA_LABEL[] = "[vvar]";

static guest_addr data_page;
static bool has_date;

guest_addr vdso_map(void)
{
    guest_addr code_page = (data_page = placement_of_code(2 * PAGE_BYTES)) + PAGE_BYTES;

    if (space_map_labelled(data_page, PAGE_BYTES, PROT_READ, DATA_LABEL) ||
        space_map_labelled(code_page, PAGE_BYTES, PROT_READ | PROT_WRITE, "[vdso]"))
        die_errno("cannot map the vDSO");
    memcpy(guest_pointer(code_page), vdso_image, guest_writable_bytes(code_page, PAGE_BYTES));
    space_protect(code_page, PAGE_BYTES, PROT_READ | PROT_EXEC);
    return code_page;
}

void vdso_note_date_read(void)
{
    const struct mapping *mapping = has_date ? NULL : space_find(data_page);
    int64_t offset_ns = clock_realtime_offset_ns();

    outcome->read_date = has_date = true;
    if (!mapping || mapping->label != DATA_LABEL)
        return;
    space_protect(data_page, PAGE_BYTES, PROT_READ | PROT_WRITE);
    memcpy(guest_pointer(data_page), &offset_ns, guest_writable_bytes(data_page, sizeof offset_ns));
    space_protect(data_page, PAGE_BYTES, PROT_READ);
}
