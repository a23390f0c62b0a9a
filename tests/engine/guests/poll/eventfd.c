#include <sys/eventfd.h>

#include "channels.h"

int main(void)
{
    int counter = eventfd(2, EFD_NONBLOCK), semaphore = eventfd(2, EFD_SEMAPHORE);
    eventfd_t value;
    pid_t child;

    EXPECT(eventfd_write(counter, 3) == 0 && eventfd_read(counter, &value) == 0 && value == 5);
    EXPECT_ERROR(eventfd_read(counter, &value), EAGAIN);
    EXPECT_ERROR(read(counter, &value, 4), EINVAL);
    EXPECT_ERROR(eventfd_write(counter, UINT64_MAX), EINVAL);
    EXPECT(eventfd_write(counter, UINT64_MAX - 1) == 0 && events_now(counter) == POLLIN);
    EXPECT_ERROR(eventfd_write(counter, 1), EAGAIN);

    IN_CHILD(child)
        for (int i = 0; i < 3; i++)
            EXPECT(eventfd_read(semaphore, &value) == 0 && value == 1);
    EXPECT(usleep(1000) == 0 && eventfd_write(semaphore, 1) == 0);
    expect_success(child);
    EXPECT(events_now(semaphore) == POLLOUT);
    return 0;
}
