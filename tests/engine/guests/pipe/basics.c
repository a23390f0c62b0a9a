/* A pipe's capacity, ends and packets. */
#include <sys/stat.h>

#include "channels.h"

static char block[1 << 17];

static void ends_and_identity(void)
{
    struct stat one, other;
    int ends[2];

    EXPECT_ERROR(pipe2(ends, O_APPEND), EINVAL);
    EXPECT_ERROR(syscall(SYS_pipe2, 1, 0), EFAULT);
    EXPECT(pipe(ends) == 0 && fstat(ends[0], &one) == 0 && fstat(ends[1], &other) == 0);
    EXPECT(S_ISFIFO(one.st_mode) && one.st_ino == other.st_ino);
    EXPECT_ERROR(lseek(ends[0], 0, SEEK_CUR), ESPIPE);
    EXPECT_ERROR(write(ends[0], "x", 1), EBADF);
    EXPECT(events_now(ends[0]) == 0 && events_now(ends[1]) == POLLOUT);
    EXPECT(sends(ends[1], "one") && sends(ends[1], "two") && unread_bytes(ends[0]) == 6);
    EXPECT_ERROR(syscall(SYS_read, ends[0], 1, 6), EFAULT);
    close(ends[1]);
    EXPECT(events_now(ends[0]) == (POLLIN | POLLHUP));
    EXPECT(receives(ends[0], "onetwo") && receives(ends[0], ""));
}

static void broken(void)
{
    int ends[2];

    hold_signal(SIGPIPE);
    EXPECT(pipe(ends) == 0 && close(ends[0]) == 0);
    EXPECT(events_now(ends[1]) == (POLLOUT | POLLERR));
    EXPECT(write(ends[1], "", 0) == 0 && !signal_arrived(SIGPIPE, 0, NULL));
    EXPECT_ERROR(write(ends[1], "x", 1), EPIPE);
    EXPECT(signal_arrived(SIGPIPE, 0, NULL));
}

static void capacity(void)
{
    int ends[2], writes = 0;

    EXPECT(pipe2(ends, O_NONBLOCK) == 0 && fcntl(ends[0], F_GETPIPE_SZ) == 65536);
    EXPECT(write(ends[1], block, sizeof block) == 65536 && events_now(ends[1]) == 0);
    EXPECT(read(ends[0], block, 4095) == 4095);
    EXPECT_ERROR(write(ends[1], "x", 1), EAGAIN);
    EXPECT(read(ends[0], block, 1) == 1 && events_now(ends[1]) == POLLOUT);
    EXPECT_ERROR(fcntl(ends[0], F_SETPIPE_SZ, 4096), EBUSY);
    EXPECT(fcntl(ends[0], F_SETPIPE_SZ, 70000) == 131072);
    EXPECT(read(ends[0], block, sizeof block) == 61440);
    /* No two of these fit in one page. */
    while (write(ends[1], block, 3000) == 3000)
        writes++;
    EXPECT(writes == 32);
}

static void packets(void)
{
    int ends[2];

    EXPECT(pipe2(ends, O_DIRECT) == 0);
    EXPECT(sends(ends[1], "first") && sends(ends[1], "second") && sends(ends[1], "third"));
    EXPECT(receives(ends[0], "first") && read(ends[0], block, 2) == 2);
    EXPECT(receives(ends[0], "third"));
}

static void small_writes_stay_whole(void)
{
    enum {
        WRITERS = 4,
        RECORDS = 100,
        RECORD_BYTES = 3001
    };
    pid_t writers[WRITERS];
    int ends[2];

    EXPECT(pipe(ends) == 0);
    for (int i = 0; i < WRITERS; i++) {
        IN_CHILD(writers[i]) {
            memset(block, 'a' + i, RECORD_BYTES);
            for (int record = 0; record < RECORDS; record++)
                EXPECT(write(ends[1], block, RECORD_BYTES) == RECORD_BYTES);
        }
    }
    for (int record = 0; record < WRITERS * RECORDS; record++) {
        EXPECT(read(ends[0], block, RECORD_BYTES) == RECORD_BYTES);
        EXPECT(memcmp(block, block + 1, RECORD_BYTES - 1) == 0);
    }
    for (int i = 0; i < WRITERS; i++)
        expect_success(writers[i]);
}

static void every_waiting_reader_is_served(void)
{
    pid_t readers[5];
    int ends[2];

    EXPECT(pipe(ends) == 0);
    for (int i = 0; i < 5; i++)
        IN_CHILD(readers[i])
            EXPECT(read(ends[0], block, 1) == 1);
    usleep(10000);
    EXPECT(sends(ends[1], "12345"));
    for (int i = 0; i < 5; i++)
        expect_success(readers[i]);
}

int main(void)
{
    ends_and_identity();
    broken();
    capacity();
    packets();
    small_writes_stay_whole();
    every_waiting_reader_is_served();
    return 0;
}
