/* With an argument it lists that directory, which for /tmp is a caveat. */
#include <dirent.h>

int main(int argc, char **argv)
{
    for (volatile int i = 0; i < 1000000; i++)
        continue;
    return argc > 1 && !readdir(opendir(argv[1]));
}
