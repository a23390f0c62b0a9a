/* sleeper MICROSECONDS [FILE]: with a file, each call sleeps 2% longer than the one before. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    long calls = 0;

    if (argc > 2) {
        int fd = open(argv[2], O_WRONLY | O_CREAT | O_APPEND, 0600);

        calls = write(fd, ".", 1) == 1 ? lseek(fd, 0, SEEK_CUR) : 0;
    }
    return usleep(atol(argv[1]) * (50 + calls) / 50);
}
