#include "engine/x86/state/xstate.h"

#include <immintrin.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/macros.h"
#include "engine/memory/shared.h"
#include "engine/x86/state/cpuid.h"
#include "engine/x86/state/machine.h"

enum {
    INITIAL_CONTROL_WORD = 0x37f,
    INITIAL_MXCSR = 0x1f80,
    MXCSR_MASK = 0xffff,
    KEPT_STATES = 256
};

#define COMPACT_BIT (1ULL << 63)

struct __attribute__((packed, may_alias)) area {
    uint16_t control_word, status_word, tags, last_opcode;
    uint64_t last_instruction, last_operand;
    uint32_t mxcsr, mxcsr_mask;
    uint8_t x87[8][16];
    uint8_t xmm[16][16];
    uint64_t ticket; /* in bytes that the processor leaves alone: see `kept_states` */
    uint8_t unused[88];
    uint64_t in_use, compacted, reserved[6];
};

_Static_assert(sizeof(struct area) == XSTATE_HEADER_END, "the legacy area and the header");

const struct xstate_part XSTATE_LAYOUT[XSTATE_COUNT] = {
    [2] = {576, 256}, [5] = {1088, 64}, [6] = {1152, 512}, [7] = {1664, 1024}};

static uint64_t host_components, guest_components;
static RUN_SHARED uint64_t live_components;
static RUN_SHARED uint16_t host_offsets[XSTATE_COUNT]; /* AMD's differ from Intel's */

/* Registers beyond the virtual CPU have no room in the guest's areas, yet must survive its signal
 * handlers and lazy binding. They are kept here, and the area gets a ticket for them. */
static struct kept_state {
    uint64_t ticket;
    struct cpu cpu;
} * kept_states;
static uint64_t last_ticket;

static void make_live(uint64_t components)
{
    for (int i = XSTATE_FIRST_EXTENDED; i < XSTATE_COUNT; i++)
        if (components & ~live_components & 1U << i)
            host_offsets[i] = cpuid_ask_host(0xd, i).ebx;
    live_components |= components;
}

__attribute__((target("xsave"))) bool xstate_init(void)
{
    enum {
        OSXSAVE_BIT = 1 << 27,
        XSAVEOPT_BIT = 1
    };
    static const uint64_t OF_MODEL[] = {
        [CPU_X86_64_V2] = 0,
        [CPU_X86_64_V3] = XSTATE_AVX,
        [CPU_X86_64_V4] = XSTATE_AVX | XSTATE_AVX512,
        [CPU_HOST] = XSTATE_AVX | XSTATE_AVX512,
    };

    if (!(cpuid_ask_host(1, 0).ecx & OSXSAVE_BIT) || !(cpuid_ask_host(0xd, 1).eax & XSAVEOPT_BIT))
        return false;
    host_components = _xgetbv(0) & (XSTATE_X87 | XSTATE_SSE | XSTATE_AVX | XSTATE_AVX512);
    guest_components = host_components & (XSTATE_X87 | XSTATE_SSE | OF_MODEL[machine.model]);
    make_live(guest_components);
    return true;
}

uint64_t xstate_live_components(void)
{
    return live_components;
}

void xstate_widen(void)
{
    make_live(host_components);
}

void xstate_reset_host(void)
{
    __asm__ volatile("fninit" ::: "memory");
    _mm_setcsr(INITIAL_MXCSR);
}

uint64_t cpu_state_components(void)
{
    return guest_components;
}

/* Where a component starts, or with XSTATE_COUNT where the area ends. */
static size_t offset_of(int component, enum xstate_format format, uint64_t components)
{
    size_t end = XSTATE_HEADER_END;

    if (format == XSTATE_STANDARD && component < XSTATE_COUNT)
        return XSTATE_LAYOUT[component].offset;
    for (int i = XSTATE_FIRST_EXTENDED; i < component; i++)
        if (components & 1U << i)
            end =
                (format == XSTATE_COMPACT ? end : XSTATE_LAYOUT[i].offset) + XSTATE_LAYOUT[i].size;
    return end;
}

size_t xstate_area_bytes(enum xstate_format format, uint64_t components)
{
    return format == XSTATE_LEGACY ? XSTATE_LEGACY_BYTES
                                   : offset_of(XSTATE_COUNT, format, components & guest_components);
}

size_t cpu_state_bytes(void)
{
    return xstate_area_bytes(XSTATE_STANDARD, guest_components);
}

enum xstate_format xstate_area_format(const void *area, uint64_t *components)
{
    const struct area *header = area;

    *components = header->compacted & COMPACT_BIT ? header->compacted : header->in_use;
    return header->compacted & COMPACT_BIT ? XSTATE_COMPACT : XSTATE_STANDARD;
}

static bool is_zero(const uint8_t *bytes, size_t size)
{
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

/* Copies `size` bytes, or zeroes if the source is not in use. Returns whether any is set. */
static bool copy_part(void *to, const void *from, size_t size, bool in_use)
{
    if (!in_use) {
        memset(to, 0, size);
        return false;
    }
    return !is_zero(memcpy(to, from, size), size);
}

static void copy_legacy(struct area *to, const struct area *from, uint64_t components,
                        uint64_t in_use)
{
    if (components & XSTATE_X87) {
        bool used = in_use & XSTATE_X87;

        to->control_word = used ? from->control_word : INITIAL_CONTROL_WORD;
        to->status_word = used ? from->status_word : 0;
        to->tags = used ? from->tags : 0;
        to->last_opcode = to->last_instruction = to->last_operand = 0;
        copy_part(to->x87, from->x87, sizeof to->x87, used);
    }
    if (components & XSTATE_SSE)
        copy_part(to->xmm, from->xmm, sizeof to->xmm, in_use & XSTATE_SSE);
}

/* A part of zeroes is marked unused, or SSE code would pay for AVX state that is not there. */
static void load_part(struct cpu *cpu, int component, const void *from, bool in_use)
{
    struct area *host = (struct area *)cpu->host_state;

    host->in_use &= ~(1ULL << component);
    if (copy_part(cpu->host_state + host_offsets[component], from, XSTATE_LAYOUT[component].size,
                  in_use))
        host->in_use |= 1ULL << component;
}

static void keep_hidden_state(const struct cpu *cpu, struct area *area)
{
    if (!kept_states)
        kept_states = aligned_alloc(_Alignof(struct kept_state), KEPT_STATES * sizeof *kept_states);
    CHECK(kept_states, "no memory for vector state");
    area->ticket = ++last_ticket;
    kept_states[area->ticket % KEPT_STATES] = (struct kept_state){area->ticket, *cpu};
}

static void load_hidden_state(struct cpu *cpu, uint64_t ticket)
{
    if (ticket == 0 || ticket > last_ticket || last_ticket - ticket >= KEPT_STATES)
        return;

    const uint8_t *kept = kept_states[ticket % KEPT_STATES].cpu.host_state;
    for (int i = XSTATE_FIRST_EXTENDED; i < XSTATE_COUNT; i++)
        if (live_components & ~guest_components & 1U << i)
            load_part(cpu, i, kept + host_offsets[i],
                      ((const struct area *)kept)->in_use & 1U << i);
}

void xstate_save(const struct cpu *cpu, void *area, enum xstate_format format, uint64_t components)
{
    const struct area *host = (const struct area *)cpu->host_state;
    struct area *guest = area;

    components &= guest_components;
    copy_legacy(guest, host, components, host->in_use);
    if (components & XSTATE_X87)
        guest->last_instruction = cpu->x87_rip;
    if (components & (XSTATE_SSE | XSTATE_AVX)) {
        guest->mxcsr = host->mxcsr;
        guest->mxcsr_mask = MXCSR_MASK;
    }
    if (live_components != guest_components)
        keep_hidden_state(cpu, guest);
    if (format == XSTATE_LEGACY)
        return;

    uint64_t in_use = components & (XSTATE_X87 | XSTATE_SSE);
    for (int i = XSTATE_FIRST_EXTENDED; i < XSTATE_COUNT; i++)
        if (components & 1U << i && copy_part((uint8_t *)area + offset_of(i, format, components),
                                              cpu->host_state + host_offsets[i],
                                              XSTATE_LAYOUT[i].size, host->in_use & 1U << i))
            in_use |= 1U << i;
    guest->in_use = in_use | (format == XSTATE_COMPACT ? 0 : guest->in_use & ~components);
    if (format == XSTATE_COMPACT)
        guest->compacted = components | COMPACT_BIT;
}

static bool is_valid_header(const struct area *area, enum xstate_format format)
{
    uint64_t compacted = area->compacted & ~COMPACT_BIT;

    if (format == XSTATE_COMPACT)
        return !(compacted & ~guest_components) && !(area->in_use & ~compacted);
    return !area->compacted && !area->reserved[0] && !(area->in_use & ~guest_components);
}

bool xstate_load(struct cpu *cpu, const void *area, enum xstate_format format, uint64_t components)
{
    struct area *host = (struct area *)cpu->host_state;
    const struct area *guest = area;
    uint64_t in_use = format == XSTATE_LEGACY ? XSTATE_X87 | XSTATE_SSE : guest->in_use;
    uint32_t mxcsr =
        format == XSTATE_COMPACT && !(in_use & XSTATE_SSE) ? INITIAL_MXCSR : guest->mxcsr;

    components &= guest_components;
    if (!(components & (XSTATE_SSE | XSTATE_AVX)))
        mxcsr = host->mxcsr;
    if (mxcsr & ~MXCSR_MASK || (format != XSTATE_LEGACY && !is_valid_header(guest, format)))
        return false;
    host->mxcsr = mxcsr;
    copy_legacy(host, guest, components, in_use);
    host->in_use |= components & (XSTATE_X87 | XSTATE_SSE);
    if (components & XSTATE_X87)
        cpu->x87_rip = in_use & XSTATE_X87 ? guest->last_instruction : 0;
    for (int i = XSTATE_FIRST_EXTENDED; i < XSTATE_COUNT; i++)
        if (components & 1U << i)
            load_part(cpu, i, (const uint8_t *)area + offset_of(i, format, guest->compacted),
                      in_use & 1U << i);
    load_hidden_state(cpu, guest->ticket);
    return true;
}

void cpu_reset_state(struct cpu *cpu)
{
    *(struct area *)cpu->host_state = (struct area){.mxcsr = INITIAL_MXCSR};
    cpu->x87_rip = 0;
}

void cpu_save_state(const struct cpu *cpu, void *area)
{
    xstate_save(cpu, memset(area, 0, cpu_state_bytes()), XSTATE_STANDARD, guest_components);
}

bool cpu_load_state(struct cpu *cpu, const void *area, uint64_t components)
{
    cpu_reset_state(cpu);
    return xstate_load(cpu, area, XSTATE_STANDARD, components);
}
