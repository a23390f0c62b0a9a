/* A file that Linux has and the virtual machine lacks is missing, and a caveat. */
// caveats: unmodelled-file
#include "guest.h"

int main(void)
{
    bool exists = access("/proc/self/pagemap", F_OK) == 0;

    EXPECT(exists == !under_steady());
    return 0;
}
