/* Small programs of integers, pointers and branches. */
#include "corpus.h"

PROGRAM(sieve)
{
    static char is_composite[1 << 18];
    uint64_t count = 0;

    for (int round = 0; round < 60; round++) {
        memset(is_composite, 0, sizeof is_composite);
        for (size_t i = 2; i < sizeof is_composite; i++)
            for (size_t j = (count += !is_composite[i], 2 * i);
                 !is_composite[i] && j < sizeof is_composite; j += i)
                is_composite[j] = 1;
    }
    return count;
}

static uint64_t fibonacci_of(int n)
{
    return n < 2 ? 1 : fibonacci_of(n - 1) + fibonacci_of(n - 2);
}

PROGRAM(fibonacci)
{
    int n = 36;

    OPAQUE(n);
    return fibonacci_of(n);
}

static void sort_words(uint32_t *words, int low, int high)
{
    int left = low, right = high;

    for (uint32_t pivot = words[(low + high) / 2]; left <= right;) {
        while (words[left] < pivot)
            left++;
        while (words[right] > pivot)
            right--;
        if (left <= right) {
            uint32_t moved = words[left];

            words[left++] = words[right];
            words[right--] = moved;
        }
    }
    if (low < right)
        sort_words(words, low, right);
    if (left < high)
        sort_words(words, left, high);
}

PROGRAM(quick_sort)
{
    uint32_t *words = random_words(600000, UINT32_MAX);

    sort_words(words, 0, 599999);
    return words[1000];
}

static void sift(uint32_t *heap, size_t at, size_t count)
{
    uint32_t moved = heap[at];

    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count && heap[child + 1] > heap[child])
            child++;
        if (heap[child] <= moved)
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

PROGRAM(heap_sort)
{
    size_t count = 400000;
    uint32_t *heap = random_words(count, UINT32_MAX);

    for (size_t i = count / 2; i-- > 0;)
        sift(heap, i, count);
    while (--count) {
        uint32_t top = heap[0];

        heap[0] = heap[count];
        heap[count] = top;
        sift(heap, 0, count);
    }
    return heap[1000];
}

static uint64_t place_queens(int row, int *columns)
{
    uint64_t count = row == 10;

    for (int column = 0; row < 10 && column < 10; column++) {
        int other = 0;

        while (other < row && columns[other] != column &&
               abs(columns[other] - column) != row - other)
            other++;
        columns[row] = column;
        count += other == row ? place_queens(row + 1, columns) : 0;
    }
    return count;
}

PROGRAM(queens)
{
    int columns[11];
    uint64_t count = 0;

    for (int round = 0; round < 8; round++)
        count += place_queens(0, columns);
    return count;
}

PROGRAM(edit_distance)
{
    enum {
        N = 4500
    };
    uint32_t *one = random_words(N, 4), *other = random_words(N, 4),
             *row = allocate((N + 1) * sizeof *row);

    for (uint32_t i = 0; i < N; i++)
        for (uint32_t j = 0, diagonal = row[0]++; j < N; j++) {
            uint32_t best = diagonal + (one[i] != other[j]);

            diagonal = row[j + 1];
            best = diagonal + 1 < best ? diagonal + 1 : best;
            row[j + 1] = row[j] + 1 < best ? row[j] + 1 : best;
        }
    return row[N];
}

PROGRAM(shortest_paths)
{
    enum {
        N = 400
    };
    uint32_t(*distance)[N] = (void *)random_words((size_t)N * N, 1000);

    for (int k = 0; k < N; k++)
        for (int i = 0; i < N; i++)
            for (int j = 0; j < N; j++) {
                uint32_t through = distance[i][k] + distance[k][j];

                distance[i][j] = through < distance[i][j] ? through : distance[i][j];
            }
    return distance[3][7];
}

struct node {
    struct node *left, *right;
    uint32_t key;
};

PROGRAM(search_tree)
{
    struct node *root = NULL, *spare = allocate(300000 * sizeof *spare);
    uint64_t steps = 0;

    for (int i = 0; i < 300000; i++) {
        uint32_t key = next_random() % 60000;
        struct node **place = &root;

        for (; *place && (*place)->key != key; steps++)
            place = key < (*place)->key ? &(*place)->left : &(*place)->right;
        if (!*place)
            (*place = spare++)->key = key;
    }
    return steps;
}

PROGRAM(hash_table)
{
    static uint32_t slots[1 << 17];
    uint64_t probes = 0;

    for (int i = 0; i < 5000000; i++) {
        uint32_t key = next_random() % 90000 + 1, at = (key * key * 2654435761U) >> 15;

        for (; slots[at] && slots[at] != key; probes++)
            at = (at + 1) % (1 << 17);
        slots[at] = key;
    }
    return probes;
}

PROGRAM(interpreter)
{
    uint32_t *code = random_words(60, 7);
    uint64_t registers[4] = {1, 2, 3, 4};

    for (int round = 0; round < 400000; round++)
        for (int at = 0; at < 60; at++)
            switch (code[at]) {
            case 0:
                registers[at % 4] += registers[1];
                break;
            case 1:
                registers[0] ^= registers[at % 4] >> 3;
                break;
            case 2:
                registers[1] *= 3;
                break;
            case 3:
                registers[2] = registers[3] - round;
                break;
            case 4:
                registers[3] += at;
                break;
            case 5:
                registers[at % 4] = ~registers[2];
                break;
            default:
                registers[1] |= 1;
            }
    return registers[0];
}

PROGRAM(life)
{
    enum {
        N = 256
    };
    static uint8_t cells[2][N][N];

    for (int i = 0; i < N * N; i++)
        cells[0][i / N][i % N] = next_random() & 1;
    for (int step = 0; step < 250; step++)
        for (int y = 1; y < N - 1; y++)
            for (int x = 1; x < N - 1; x++) {
                int count = 0;

                for (int i = 0; i < 3; i++)
                    count += cells[step & 1][y + i - 1][x - 1] + cells[step & 1][y + i - 1][x] +
                             cells[step & 1][y + i - 1][x + 1];
                cells[!(step & 1)][y][x] = count == 3 || (count == 4 && cells[step & 1][y][x]);
            }
    return cells[0][9][9];
}

PROGRAM(collatz)
{
    uint64_t steps = 0;

    for (uint64_t start = 1; start < 250000; start++)
        for (uint64_t n = start; n != 1; steps++)
            n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
}

PROGRAM(pancakes)
{
    int order[10] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, stack[10];
    uint64_t flips = 0;

    for (int round = 0; round < 800000; round++) {
        uint32_t other = next_random() % 10;
        int moved = order[round % 10];

        order[round % 10] = order[other];
        order[other] = moved;
        for (memcpy(stack, order, sizeof stack); stack[0]; flips++)
            for (int low = 0, high = stack[0]; low < high; low++, high--)
                moved = stack[low], stack[low] = stack[high], stack[high] = moved;
    }
    return flips;
}

PROGRAM(stream_cipher)
{
    uint32_t state[16] = {1, 2, 3};

    for (int round = 0; round < 4000000; round++)
        for (int i = 0; i < 4; i++) {
            state[i] += state[i + 4];
            state[i + 12] = (state[i + 12] ^ state[i]) << 16 | (state[i + 12] ^ state[i]) >> 16;
            state[i + 8] += state[12 + (i + 1) % 4];
            state[i + 4] = (state[i + 4] ^ state[i + 8]) << 7 | (state[i + 4] ^ state[i + 8]) >> 25;
        }
    return state[0];
}

PROGRAM(match_finder)
{
    static uint32_t last_seen[1 << 12];
    uint32_t *text = random_words(1 << 18, 3);
    uint64_t matched = 0;

    for (int round = 0; round < 15; round++)
        for (uint32_t at = 0; at < (1 << 18) - 64; at++) {
            uint32_t hash = 0, length = 0;

            for (int i = 0; i < 6; i++)
                hash = hash * 4 + text[at + i];
            while (length < 32 && text[last_seen[hash] + length] == text[at + length])
                length++;
            last_seen[hash] = at;
            matched += length;
        }
    return matched;
}

PROGRAM(long_product)
{
    enum {
        N = 4000
    };
    uint32_t *one = random_words(N, 10000), *product = allocate(2UL * N * sizeof *product);

    for (int i = 0; i < N; i++)
        for (uint32_t j = 0, carry = 0; j < N; j++) {
            carry += product[i + j] + one[i] * one[j];
            product[i + j] = carry % 10000;
            carry /= 10000;
        }
    return product[N];
}
