/* Pairs that differ in how they use memory. */
#include <emmintrin.h>

#include "corpus.h"

PAIR(column_walk)
{
    const size_t side = 2000;
    uint32_t *grid = random_words(side * side, 100);
    uint64_t sum = 0;

    for (int round = 0; round < 5; round++)
        for (size_t i = 0; i < side; i++)
            for (size_t j = 0; j < side; j++)
                sum += grid[way ? j * side + i : i * side + j];
    return sum;
}

PAIR(list_order)
{
    const size_t count = 1 << 20;
    uint32_t *next = random_cycle(count), at = 0;

    for (size_t i = 0; !way && i < count; i++)
        next[i] = (i + 1) % count;
    for (size_t i = 0; i < 3 * count; i++)
        at = next[at];
    return at;
}

PAIR(overlapped_misses)
{
    uint32_t *next = random_cycle(1 << 21), at[4] = {0, 1, 2, 3};

    for (int i = 0; i < 400000; i++)
        for (int lane = 0; lane < 4; lane++)
            at[way ? lane : 0] = next[at[way ? lane : 0]];
    return at[0] + at[3];
}

PAIR(struct_of_arrays)
{
    const size_t count = 1 << 18, stride = way ? 1 : 16;
    uint32_t *fields = random_words(count * 16, 9);
    uint64_t sum = 0;

    for (int round = 0; round < 60; round++)
        for (size_t i = 0; i < count; i++)
            sum += fields[i * stride];
    return sum;
}

PAIR(matrix_loop_order)
{
    enum {
        N = 384
    };
    double(*a)[N] = allocate(sizeof(double[3][N][N])), (*b)[N] = a + N, (*c)[N] = b + N;

    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            if (way)
                for (int k = 0; k < N; k++)
                    c[i][k] += a[i][j] * b[j][k];
            else
                for (int k = 0; k < N; k++)
                    c[i][j] += a[i][k] * b[k][j];
    return (uint64_t)c[9][9];
}

PAIR(blocked_transpose)
{
    const size_t side = 1024, block = way ? 8 : side;
    uint32_t *from = random_words(side * side, 9), *to = allocate(side * side * sizeof *to);

    for (int round = 0; round < 12; round++)
        for (size_t top = 0; top < side; top += block)
            for (size_t left = 0; left < side; left += block)
                for (size_t i = top; i < top + block; i++)
                    for (size_t j = left; j < left + block; j++)
                        to[j * side + i] = from[i * side + j];
    return to[77];
}

PAIR(bit_set)
{
    const uint32_t count = 1 << 25;
    uint8_t *set = allocate(way ? count / 8 : count);
    uint64_t found = 0;

    for (int i = 0; i < 5000000; i++) {
        uint32_t key = next_random() % count;

        found += way ? set[key / 8] >> key % 8 & 1 : set[key];
        set[way ? key / 8 : key] |= way ? 1 << key % 8 : 1;
    }
    return found;
}

PAIR(table_size)
{
    const uint32_t mask = way ? (1 << 12) - 1 : (1 << 17) - 1;
    uint32_t *table = random_words(1 << 17, UINT32_MAX), state = 0;

    for (uint32_t i = 0; i < 12000000; i++)
        state = table[(state ^ i) & mask];
    return state;
}

PAIR(fused_passes)
{
    const size_t count = 1 << 22, piece = way ? 2048 : count;
    uint32_t *words = random_words(count, 99);

    for (size_t start = 0; start < count; start += piece)
        for (int pass = 0; pass < 30; pass++)
            for (__m128i *at = (__m128i *)(words + start); at < (__m128i *)(words + start + piece);
                 at++)
                *at = _mm_add_epi32(*at, _mm_set1_epi32(pass));
    return words[5];
}

PAIR(larger_clear)
{
    char *buffer = allocate(1 << 16);

    for (int i = 0; i < 200000; i++) {
        memset(buffer, i, way ? 24000 : 6000);
        CLOBBER();
    }
    return buffer[3];
}

PAIR(needless_copy)
{
    const size_t bytes = 1 << 18;
    char *original = allocate(bytes), *copy = allocate(bytes);
    uint64_t sum = 0;

    for (int round = 0; round < 4000; round++) {
        const char *data = way ? memcpy(copy, original, bytes) : original;

        for (size_t i = 0; i < bytes; i += 32)
            sum += data[i];
        CLOBBER();
    }
    return sum;
}

PAIR(search_layout)
{
    const uint32_t count = (1 << 20) - 1;
    uint32_t *keys = allocate((count + 1UL) * sizeof *keys);
    uint64_t sum = 0;

    for (uint32_t i = 1; i <= count; i++) {
        int level = 31 - __builtin_clz(i);

        keys[i] = way ? (2 * (i - (1U << level)) + 1) << (19 - level) : i;
    }
    for (int i = 0; i < 400000; i++) {
        uint32_t key = next_random() % count, at = way;

        for (uint32_t step = 1 << 19; step; step /= 2)
            at = way ? 2 * at + (keys[at] <= key) : at + (keys[at + step] <= key) * step;
        sum += at;
    }
    return sum;
}

PAIR(split_histogram)
{
    static uint32_t counts[4][256];
    uint32_t *values = random_words(4096, 1);
    size_t mask = way ? 3 : 0;

    for (int round = 0; round < 8000; round++)
        for (size_t i = 0; i < 4096; i++)
            counts[i & mask][values[i]]++;
    return counts[0][0];
}

PAIR(failed_forwarding)
{
    volatile union {
        uint32_t halves[2];
        uint64_t whole;
    } place;
    uint64_t sum = 0;

    for (uint32_t i = 0; i < 15000000; i++) {
        place.halves[0] = place.halves[1] = i;
        sum += way ? place.whole : place.halves[0] | (uint64_t)place.halves[1] << 32;
    }
    return sum;
}
