/* A matrix product, which the compiler turns into short AVX2 loops. */
#include <stdio.h>

enum {
    SIZE = 192,
    ROUNDS = 1200,
};

static float left[SIZE][SIZE], right[SIZE][SIZE], product[SIZE][SIZE];

__attribute__((noinline)) static void multiply_and_add(void)
{
    for (int row = 0; row < SIZE; row++)
        for (int k = 0; k < SIZE; k++)
            for (int column = 0; column < SIZE; column++)
                product[row][column] += left[row][k] * right[k][column];
}

int main(void)
{
    double trace = 0;

    for (int row = 0; row < SIZE; row++) {
        for (int column = 0; column < SIZE; column++) {
            left[row][column] = (float)((row + column) % 5);
            right[row][column] = (float)(row * column % 3);
        }
    }
    for (int round = 0; round < ROUNDS; round++)
        multiply_and_add();
    for (int i = 0; i < SIZE; i++)
        trace += product[i][i];
    printf("%.0f\n", trace);
    return 0;
}
