/* A write to an address that the program never mapped kills the writer, and harms nobody else. */
#include <cpuid.h>

#include "tasks.h"

#define GIB (1ULL << 30)
#define TIB (1ULL << 40)

static uintptr_t target;

static void write_to_target(void)
{
    *(volatile char *)target = 1;
}

static bool host_has_protection_keys(void)
{
    FILE *note = fopen("../has-keys", under_steady() ? "r" : "w+");
    unsigned unused, features = 0;

    EXPECT(note);
    if (under_steady())
        return getc(note) == '1';
    __get_cpuid_count(7, 0, &unused, &unused, &features, &unused);
    EXPECT(fprintf(note, "%d", !!(features & bit_OSPKE)) == 1 && fclose(note) == 0);
    return features & bit_OSPKE;
}

int main(void)
{
    /* The code cache's parts, the tables' entries for the program, and the window. */
    const uintptr_t guarded[] = {
        TIB - GIB + (2 << 20),   TIB - GIB + (256 << 20),
        TIB - GIB + (768 << 20), 70 * TIB + 9 * (uintptr_t)(uint32_t)(uintptr_t)main,
        70 * TIB - 5 * GIB,      TIB + TIB / 4 - 1};

    for (target = 2 * GIB + 4096; target < 5 * GIB; target += GIB / 4)
        EXPECT(run_child(write_to_target) == -SIGSEGV);
    if (!host_has_protection_keys())
        skip("the rest needs a host with protection keys");
    for (size_t i = 0; i < sizeof guarded / sizeof *guarded; i++) {
        target = guarded[i];
        EXPECT(run_child(write_to_target) == -SIGSEGV);
    }
}
