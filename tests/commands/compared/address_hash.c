/* A hash table whose hash is seeded from an address, so that its collisions follow the layout. */
#include <stdint.h>
#include <stdio.h>

enum {
    SLOTS = 4096,
    KEYS = 3900,
};

#ifdef UNUSED
int never_called(int x)
{
    return printf("%d\n", x);
}
#endif

static uint64_t hash(uint64_t key)
{
    uint64_t x = (key ^ (uintptr_t)hash) * 0x9e3779b97f4a7c15;

    x = (x ^ x >> 32) * 0xbf58476d1ce4e5b9;
    return x ^ x >> 29;
}

int main(void)
{
    static volatile uint64_t slots[SLOTS];

    for (uint64_t key = 1; key <= KEYS; key++) {
        uint64_t slot = hash(key << 40) % SLOTS;

        while (slots[slot])
            slot = (slot + 1) % SLOTS;
        slots[slot] = key;
    }
    return 0;
}
