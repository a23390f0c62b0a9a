/* Copies one file to another, a byte at a time. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    FILE *copy = tmpfile();
    int source = open("data/small.txt", O_RDONLY);
    unsigned long sum = 0;
    unsigned char byte = 0;

    if (!copy || source < 0)
        err(1, "cannot open the files");
    for (int target = fileno(copy); read(source, &byte, 1) == 1; sum += byte)
        if (write(target, &byte, 1) != 1)
            err(1, "cannot write");
    printf("%lu\n", sum);
    return 0;
}
