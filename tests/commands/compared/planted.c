/* About 7 million instructions, and 7 more for each of EXTRA, in a function of their own. */
#ifndef EXTRA
#define EXTRA 0
#endif

__attribute__((noinline)) static void usual_work(void)
{
    for (volatile long i = 0; i < 1000000; i++)
        continue;
}

__attribute__((noinline)) static void planted_work(void)
{
    for (volatile long i = 0; i < EXTRA; i++)
        continue;
}

int main(void)
{
    usual_work();
    planted_work();
    return 0;
}
