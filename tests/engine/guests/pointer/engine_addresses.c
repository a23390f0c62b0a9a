/* A mapping that may not replace anything fails over the engine's memory, and that is a caveat. */
// caveats: fixed-address
#include "pointers.h"

int main(void)
{
    void *place = mmap(ENGINE_ADDRESS, PAGE, PROT_READ,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

    EXPECT(under_steady() ? place == MAP_FAILED && errno == ENOMEM : place == ENGINE_ADDRESS);
    return 0;
}
