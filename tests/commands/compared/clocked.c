/* Works for a time, or with an argument for a number of rounds, and reads the clock either way. */
#include <time.h>

int main(int argc, char **argv)
{
    (void)argv;
    for (int round = 0; clock() < 2000 || argc > 1; round++) {
        if (argc > 1 && round == 500)
            break;
        for (volatile int i = 0; i < 1000; i++)
            continue;
    }
    return 0;
}
