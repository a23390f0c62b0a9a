/* For the tarball alone: the one function that its libraries take from a glibc after 2.34. */
#include <stdlib.h>
#include <sys/random.h>

void arc4random_buf(void *buffer, size_t length) // NOLINT(readability-inconsistent-*)
{
    if (getrandom(buffer, length, 0) != (ssize_t)length)
        abort();
}
