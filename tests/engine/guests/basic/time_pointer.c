/* time(2) stores the value it returns, and a bad pointer is an error rather than a crash. */
#include "guest.h"

#include <time.h>

int main(void)
{
    time_t stored = 0;
    long returned = syscall(SYS_time, &stored);

    EXPECT(returned == stored);
    EXPECT_ERROR(syscall(SYS_time, (time_t *)1), EFAULT);
    return 0;
}
