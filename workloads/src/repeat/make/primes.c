#include "parts.h"

int primes(int limit)
{
    int count = 0;
    for (int n = 2; n < limit; n++) {
        int d = 2;
        while (n % d)
            d++;
        count += d == n;
    }
    return count;
}
