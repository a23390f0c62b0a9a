/* Opening a FIFO waits for the other end, and its data lasts only while it is open. */
#include <sys/stat.h>

#include "channels.h"

int main(void)
{
    struct stat by_name, by_descriptor;
    pid_t child;

    EXPECT(mkfifo("fifo", 0640) == 0);
    EXPECT_ERROR(open("fifo", O_WRONLY | O_NONBLOCK), ENXIO);

    int reader = open("fifo", O_RDONLY | O_NONBLOCK);
    EXPECT(events_now(reader) == 0 && receives(reader, ""));
    EXPECT(stat("fifo", &by_name) == 0 && fstat(reader, &by_descriptor) == 0);
    EXPECT(by_name.st_ino == by_descriptor.st_ino && by_name.st_mode == by_descriptor.st_mode);

    EXPECT(rename("fifo", "moved") == 0);
    int writer = open("moved", O_WRONLY);
    EXPECT_ERROR(read(reader, &child, 1), EAGAIN);
    EXPECT(sends(writer, "lost") && close(writer) == 0);
    EXPECT(events_now(reader) == (POLLIN | POLLHUP) && close(reader) == 0);

    for (int writer_is_late = 0; writer_is_late < 2; writer_is_late++) {
        IN_CHILD(child) {
            usleep(writer_is_late * 10000);
            EXPECT(sends(open("moved", O_WRONLY), "hello"));
        }
        usleep(!writer_is_late * 10000);
        reader = open("moved", O_RDONLY);
        EXPECT(receives(reader, "hello") && receives(reader, "") && close(reader) == 0);
        expect_success(child);
    }

    int both = open("moved", O_RDWR);
    EXPECT(sends(both, "echo") && receives(both, "echo"));
    return 0;
}
