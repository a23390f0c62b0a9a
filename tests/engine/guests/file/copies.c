/* sendfile, copy_file_range, splice, tee and vmsplice. */
#include <sys/sendfile.h>
#include <sys/uio.h>

#include "files.h"

enum {
    LARGE = 200000
};

static void between_files(int from)
{
    int to = open("b", O_RDWR | O_CREAT, 0600);
    off_t offset = 2, to_offset = 1;

    EXPECT(sendfile(to, from, &offset, 3) == 3 && offset == 5 && lseek(from, 0, SEEK_CUR) == 0);
    EXPECT(sendfile(to, from, NULL, 2) == 2 && lseek(from, 0, SEEK_CUR) == 2);
    EXPECT(copy_file_range(from, &offset, to, &to_offset, 99, 0) == 3 && to_offset == 4);
    EXPECT(holds("b", "cfghb") && copy_file_range(from, &offset, to, NULL, 99, 0) == 0);
    offset = 0, to_offset = 1;
    EXPECT_ERROR(copy_file_range(to, &offset, to, &to_offset, 3, 0), EINVAL);
    EXPECT_ERROR(sendfile(from, to, NULL, 1), EBADF);
    EXPECT(ftruncate(to, LARGE) == 0 && lseek(to, 0, SEEK_SET) == 0);
    EXPECT(sendfile(creat("c", 0600), to, NULL, 2 * LARGE) == LARGE);
}

static void through_pipes(int from)
{
    int first[2], second[2], to = creat("d", 0600);
    char text[16] = {0};
    off_t offset = 0;

    EXPECT(pipe(first) == 0 && pipe(second) == 0);
    EXPECT_ERROR(splice(first[0], NULL, to, NULL, 9, SPLICE_F_NONBLOCK), EAGAIN);
    EXPECT(splice(from, &offset, first[1], NULL, 4, 0) == 4);
    EXPECT(vmsplice(first[1], &(struct iovec){"XY", 2}, 1, 0) == 2);
    EXPECT(tee(first[0], second[1], 99, 0) == 6);
    EXPECT(splice(first[0], NULL, to, NULL, 99, 0) == 6 && holds("d", "abcdXY"));
    EXPECT(read(second[0], text, sizeof text) == 6 && strcmp(text, "abcdXY") == 0);
    EXPECT_ERROR(splice(from, NULL, to, NULL, 1, 0), EINVAL);
    EXPECT_ERROR(splice(first[0], &offset, to, NULL, 1, 0), ESPIPE);
    EXPECT_ERROR(splice(first[0], NULL, first[1], NULL, 1, 0), EINVAL);
    EXPECT_ERROR(lseek(first[0], 0, SEEK_CUR), ESPIPE);
}

/* A pipe that fills takes part of the data, and the source moves by just that much. */
static void into_full_pipe(void)
{
    int ends[2], from = open("c", O_RDONLY);

    EXPECT(pipe2(ends, O_NONBLOCK) == 0);
    ssize_t sent = sendfile(ends[1], from, NULL, LARGE);

    EXPECT(sent > 0 && sent < LARGE && lseek(from, 0, SEEK_CUR) == sent);
    EXPECT_ERROR(sendfile(ends[1], from, NULL, LARGE), EAGAIN);
}

int main(void)
{
    write_file("a", "abcdefgh");
    int from = open("a", O_RDONLY);

    between_files(from);
    through_pipes(from);
    into_full_pipe();
    return 0;
}
