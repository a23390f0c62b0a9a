/* Code all over the address space, with data beside it and calls between the places. */
#include "bare.h"

/* Adds a word in its own page to rdi, then calls the address after that word, if any. */
extern const uint8_t hop_start[], hop_data[];
__asm__(".pushsection .rodata\n"
        "hop_start: add hop_data(%rip), %rdi\n"
        "    incq hop_data(%rip)\n"
        "    mov %rdi, %rax\n"
        "    cmpq $0, hop_data+8(%rip)\n"
        "    je 1f\n"
        "    call *hop_data+8(%rip)\n"
        "1:  ret\n"
        "    .skip 4096 - (. - hop_start)\n"
        "hop_data:\n"
        ".popsection");

static const uint64_t places[] = {
    0x10000,     0x7fffe000,    0x80000000,     0xffffe000,     0x100000000,
    0x300010000, 0x10000010000, 0x180000010000, 0x280000000000,
};

enum {
    PLACES = sizeof places / sizeof places[0]
};

static long call_hop(const uint8_t *code)
{
    __asm__ volatile("" ::: "memory");
    return ((long (*)(long))code)(0);
}

static uint8_t *place_hop(uint64_t address, const uint8_t *next)
{
    uint8_t *code = map((void *)address, 2 * PAGE, PROT_ALL, MAP_PRIVATE | MAP_FIXED_NOREPLACE, -1);

    memcpy(code, hop_start, 64);
    memcpy(code + PAGE + 8, &next, sizeof next);
    return code;
}

/* A direct call as far as one can reach. */
static void call_across_two_gigabytes(void)
{
    const uint64_t from = 0x500000000;
    uint8_t *caller = map((void *)from, PAGE, PROT_ALL, MAP_PRIVATE | MAP_FIXED_NOREPLACE, -1);
    uint8_t *callee =
        map(caller + (1UL << 31), PAGE, PROT_ALL, MAP_PRIVATE | MAP_FIXED_NOREPLACE, -1);

    memcpy(caller, (const uint8_t[]){0xe8, 0xff, 0xff, 0xff, 0x7f, 0xc3}, 6);
    write_constant_function(callee + 4, 42);
    EXPECT(call_code(caller) == 42);
}

int main(void)
{
    const uint8_t *first = NULL;

    for (int i = 0; i < PLACES; i++)
        first = place_hop(places[i], first);
    for (long round = 0; round < 20; round++)
        EXPECT(call_hop(first) == round * PLACES);
    call_across_two_gigabytes();

    /* Code at the far end of a huge reservation, as JITs make. */
    const long reserved = 1L << 38;
    uint8_t *end = map(NULL, reserved, PROT_NONE, MAP_PRIVATE | MAP_NORESERVE, -1) + reserved;

    EXPECT(CALL(mprotect, (long)(end - PAGE), PAGE, PROT_ALL) == 0);
    write_constant_function(end - CONSTANT_FUNCTION_BYTES, 7);
    EXPECT(call_code(end - CONSTANT_FUNCTION_BYTES) == 7);
    return 0;
}
