#include <stdio.h>

#include "parts.h"

int main(void)
{
    printf("%d %ld %d\n", collatz(27), gcd(1071, 462), primes(1000));
    return 0;
}
