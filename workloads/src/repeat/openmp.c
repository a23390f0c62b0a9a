/* Dynamic loop scheduling, and barriers that spin before they sleep. */
#include <omp.h>
#include <stdio.h>

int main(void)
{
    unsigned long steps = 0, owners = 0;

    for (long round = 0; round < 20; round++) {
#pragma omp parallel for num_threads(4) schedule(dynamic, 64) reduction(+ : steps, owners)
        for (long i = 1; i <= 20000; i++) {
            for (long n = round * 20000 + i; n != 1; steps++)
                n = n % 2 ? 3 * n + 1 : n / 2;
            owners += i * omp_get_thread_num();
        }
    }
    printf("%lu\nvaries: %lu\n", steps, owners);
    return 0;
}
