/* Small programs of floating point. */
#include <math.h>

#include "corpus.h"

static double *random_reals(size_t count)
{
    double *reals = allocate(count * sizeof *reals);

    for (size_t i = 0; i < count; i++)
        reals[i] = 0.5 + next_random() / 4e9;
    return reals;
}

PROGRAM(bodies)
{
    double(*body)[6] = (void *)random_reals(8UL * 6);

    for (int step = 0; step < 200000; step++)
        for (int i = 0; i < 8; i++) {
            for (int j = i + 1; j < 8; j++) {
                double apart[3], square = 0.01;

                for (int k = 0; k < 3; k++)
                    apart[k] = body[i][k] - body[j][k], square += apart[k] * apart[k];
                square = 0.001 / (square * sqrt(square));
                for (int k = 0; k < 3; k++)
                    body[i][k + 3] -= apart[k] * square, body[j][k + 3] += apart[k] * square;
            }
            for (int k = 0; k < 3; k++)
                body[i][k] += 0.001 * body[i][k + 3];
        }
    return body[0][0] > 0;
}

PROGRAM(mandelbrot)
{
    uint64_t steps = 0;

    for (int row = 0; row < 600; row++)
        for (int column = 0; column < 600; column++) {
            double x = 0, y = 0;

            for (int left = 120; left && x * x + y * y < 4; left--, steps++) {
                double next = x * x - y * y + column / 300.0 - 1.5;

                y = 2 * x * y + row / 300.0 - 1;
                x = next;
            }
        }
    return steps;
}

PROGRAM(spectral_norm)
{
    enum {
        N = 1000
    };
    double *vector = random_reals(2UL * N);

    for (int round = 0; round < 24; round++)
        for (int i = 0; i < N; i++) {
            double sum = 0;

            for (int j = 0; j < N; j++) {
                int place = (i + j) * (i + j + 1) / 2 + i + 1;

                sum += vector[round % 2 * N + j] / place;
            }
            vector[!(round % 2) * N + i] = sum;
        }
    return (uint64_t)vector[0];
}

PROGRAM(stencil)
{
    enum {
        N = 200
    };
    double(*grid)[N][N] = (void *)random_reals(2UL * N * N);

    for (int step = 0; step < 1200; step++)
        for (int y = 1; y < N - 1; y++)
            for (int x = 1; x < N - 1; x++)
                grid[!(step & 1)][y][x] =
                    0.25 * (grid[step & 1][y - 1][x] + grid[step & 1][y + 1][x] +
                            grid[step & 1][y][x - 1] + grid[step & 1][y][x + 1]);
    return (uint64_t)(1000 * grid[0][9][9]);
}

PROGRAM(elimination)
{
    enum {
        N = 600
    };
    double(*matrix)[N] = (void *)random_reals((size_t)N * N);

    for (int k = 0; k < N; k++) {
        matrix[k][k] += N;
        for (int i = k + 1; i < N; i++) {
            double factor = matrix[i][k] / matrix[k][k];

            for (int j = k; j < N; j++)
                matrix[i][j] -= factor * matrix[k][j];
        }
    }
    return (uint64_t)matrix[N - 1][N - 1];
}

PROGRAM(butterflies)
{
    enum {
        N = 2048
    };
    double *real = random_reals(N), *imaginary = random_reals(N);

    for (int round = 0; round < 1800; round++)
        for (int half = 1; half < N; half *= 2)
            for (int start = 0; start < N; start += 2 * half)
                for (int i = start; i < start + half; i++) {
                    double x = 0.6 * real[i + half] - 0.8 * imaginary[i + half],
                           y = 0.8 * real[i + half] + 0.6 * imaginary[i + half];

                    real[i + half] = (real[i] - x) * M_SQRT1_2,
                             imaginary[i + half] = (imaginary[i] - y) * M_SQRT1_2;
                    real[i] = (real[i] + x) * M_SQRT1_2,
                    imaginary[i] = (imaginary[i] + y) * M_SQRT1_2;
                }
    return real[1] > 0;
}

PROGRAM(filter)
{
    enum {
        N = 4096,
        TAPS = 16
    };
    static float input[N + TAPS], output[N], taps[TAPS];

    for (int i = 0; i < N + TAPS; i++)
        input[i] = taps[i % TAPS] = (float)(next_random() % 100);
    for (int round = 0; round < 1300; round++) {
        for (int i = 0; i < N; i++) {
            float sum = 0;

            for (int tap = 0; tap < TAPS; tap++)
                sum += input[i + tap] * taps[tap];
            output[i] = sum;
        }
        CLOBBER();
    }
    return (uint64_t)output[9];
}

PROGRAM(nearest_centres)
{
    double(*points)[4] = (void *)random_reals(20000UL * 4);
    uint64_t sum = 0;

    for (int round = 0; round < 40; round++)
        for (int i = 0; i < 20000; i++) {
            double least = INFINITY;
            int nearest = 0;

            for (int centre = round; centre < round + 16; centre++) {
                double square = 0;

                for (int k = 0; k < 4; k++)
                    square +=
                        (points[i][k] - points[centre][k]) * (points[i][k] - points[centre][k]);
                if (square < least)
                    least = square, nearest = centre;
            }
            sum += nearest;
        }
    return sum;
}

PROGRAM(sparse_product)
{
    enum {
        ROWS = 20000,
        EACH = 12
    };
    uint32_t *columns = random_words((size_t)ROWS * EACH, ROWS);
    double *values = random_reals((size_t)ROWS * EACH), *vector = random_reals(ROWS),
           *result = random_reals(ROWS);

    for (int round = 0; round < 150; round++)
        for (int row = 0; row < ROWS; row++)
            for (int i = row * EACH; i < (row + 1) * EACH; i++)
                result[row] += values[i] * vector[columns[i]];
    return (uint64_t)result[3];
}

PROGRAM(darts)
{
    uint64_t inside = 0;

    for (int i = 0; i < 12000000; i++) {
        double x = next_random() / 2147483648.0, y = next_random() / 2147483648.0;

        if (x * x + y * y < 1)
            inside++;
    }
    return inside;
}
