/* Sorting, hashing and pointer chasing: work with misses of every kind, and none that depends on
 * where the stack is. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    COUNT = 1 << 15,
    TABLE = 1 << 18,
    ROUNDS = 4000,
};

static uint32_t numbers[COUNT], table[TABLE];

static int order(const void *one, const void *other)
{
    return (*(const uint32_t *)one > *(const uint32_t *)other) -
           (*(const uint32_t *)one < *(const uint32_t *)other);
}

int main(void)
{
    uint32_t state = 1, sum = 0;
    char text[64];

    for (int i = 0; i < COUNT; i++)
        numbers[i] = state = state * 1664525 + 1013904223;
    for (int i = 0; i < COUNT; i++)
        table[numbers[i] % TABLE] = i;
    qsort(numbers, COUNT, sizeof *numbers, order);
    for (int round = 0; round < 4; round++)
        for (int i = 0; i < COUNT; i++)
            sum += table[(numbers[i] + sum) % TABLE];
    for (int i = 0; i < ROUNDS; i++) {
        snprintf(text, sizeof text, "%g", numbers[i] / 7.0);
        sum += (uint32_t)strtod(text, NULL);
    }
    printf("%u\n", sum);
    return 0;
}
