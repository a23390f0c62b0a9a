/* A program at a fixed address whose data reaches beyond 4 GiB. */
// flags: -no-pie -fno-pie -mcmodel=medium
#include "guest.h"

static volatile char grid[4200L << 20];

int main(void)
{
    for (size_t i = 0; i < sizeof grid; i += 64 << 20)
        EXPECT(grid[i]++ == 0);
}
