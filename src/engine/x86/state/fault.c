#include "engine/x86/state/fault.h"

#include <signal.h>
#include <sys/mman.h>

#include "engine/memory/layout.h"
#include "engine/memory/space.h"

bool address_is_canonical(guest_addr address)
{
    return (int64_t)(address << 16) >> 16 == (int64_t)address;
}

struct fault fault_protection(uint64_t error_code)
{
    return (struct fault){SIGSEGV, SI_KERNEL, 0, TRAP_NUMBER_PROTECTION, error_code};
}

struct fault fault_invalid_instruction(guest_addr address)
{
    return (struct fault){SIGILL, ILL_ILLOPN, address, TRAP_NUMBER_INVALID, 0};
}

struct fault fault_access(guest_addr address, enum access access)
{
    enum {
        PRESENT = 1,
        USER = 4
    };

    if (!address_is_canonical(address))
        return fault_protection(0);

    const struct mapping *mapping = space_find(address);
    int protection = mapping ? mapping->protection : PROT_NONE;
    int needed = access == ACCESS_FETCH   ? PROT_EXEC
                 : access == ACCESS_WRITE ? PROT_WRITE
                                          : protection;
    struct fault fault = {SIGSEGV, mapping ? SEGV_ACCERR : SEGV_MAPERR, address, TRAP_NUMBER_PAGE,
                          USER | access};

    if (protection & needed) { /* allowed, so it lies beyond the end of its file */
        fault.signal = SIGBUS;
        fault.code = BUS_ADRERR;
    } else if (protection != PROT_NONE || address >= LAYOUT_USER_END) {
        fault.error_code |= PRESENT; /* whether or not the host has paged it in */
    }
    return fault;
}
