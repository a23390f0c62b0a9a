/* Pairs that differ in their dependences, their units or their branches. */
#include <emmintrin.h>
#include <math.h>

#include "corpus.h"

PAIR(accumulators)
{
    double *values = allocate(2048 * sizeof *values), sums[4] = {0};

    for (int round = 0; round < 20000; round++)
        for (int i = 0; i < 2048; i += 4)
            if (way)
                sums[0] += values[i], sums[1] += values[i + 1], sums[2] += values[i + 2],
                    sums[3] += values[i + 3];
            else
                sums[0] = sums[0] + values[i] + values[i + 1] + values[i + 2] + values[i + 3];
    return (uint64_t)(sums[0] + sums[1] + sums[2] + sums[3]);
}

PAIR(reciprocal)
{
    double divisor = 1 + next_random() % 7, inverse = 1 / divisor, x = 3;

    for (int i = 0; i < 15000000; i++)
        x = (way ? x * inverse : x / divisor) + 1;
    return (uint64_t)x;
}

PAIR(modulo_by_mask)
{
    uint32_t size = 1024, at = 1;

    OPAQUE(size);
    for (int i = 0; i < 12000000; i++)
        at = way ? (at * 5 + i) & (size - 1) : (at * 5 + i) % size;
    return at;
}

PAIR(polynomial_order)
{
    double x = 0.1;

    for (int i = 0; i < 6000000; i++) {
        double square = x * x;

        x = way ? (0.3 + 0.2 * x) + square * (0.1 + 0.05 * x) +
                      square * square * ((0.04 + 0.03 * x) + square * (0.02 + 0.01 * x))
                : 0.3 +
                      x * (0.2 + x * (0.1 + x * (0.05 +
                                                 x * (0.04 + x * (0.03 + x * (0.02 + x * 0.01))))));
    }
    return (uint64_t)(x * 1000);
}

PAIR(hash_lanes)
{
    uint32_t *words = random_words(4096, UINT32_MAX);
    uint64_t first = 1, second = 2;

    for (int round = 0; round < 10000; round++)
        for (int i = 0; i < 4096; i += 2)
            if (way)
                first = (first ^ words[i]) * 0x100000001b3,
                second = (second ^ words[i + 1]) * 0x100000001b3;
            else
                first = (((first ^ words[i]) * 0x100000001b3) ^ words[i + 1]) * 0x100000001b3;
    return first + second;
}

PAIR(squared_distance)
{
    uint32_t *words = random_words(4096, 1000);
    uint64_t near = 0;

    for (int round = 0; round < 6000; round++)
        for (int i = 0; i < 4096; i++) {
            double square = (double)words[i] * words[i] + round;

            near += way ? square < 250000 : _mm_cvtsd_f64(_mm_sqrt_pd(_mm_set1_pd(square))) < 500;
        }
    return near;
}

PAIR(vector_sum)
{
    uint32_t *words = random_words(4096, 9), sum = 0;
    __m128i sums = _mm_setzero_si128();

    for (int round = 0; round < 30000; round++) {
        for (int i = 0; way && i < 4096; i += 4)
            sums = _mm_add_epi32(sums, *(__m128i *)&words[i]);
        for (int i = 0; !way && i < 4096; i++) {
            sum += words[i];
            OPAQUE(sum);
        }
    }
    return sum + _mm_cvtsi128_si32(sums);
}

PAIR(sum_in_memory)
{
    volatile uint64_t in_memory = 0;
    uint64_t in_register = 0;

    for (uint64_t i = 0; i < 25000000; i++) {
        if (way)
            in_memory = in_memory * 3 + i;
        else
            in_register = in_register * 3 + i;
        OPAQUE(in_register);
    }
    return in_memory + in_register;
}

PAIR(crc_by_table)
{
    uint32_t *table = random_words(256, UINT32_MAX), crc = 1;

    for (uint32_t i = 0; i < 6000000; i++) {
        crc ^= i & 0xff;
        for (int bit = 0; !way && bit < 8; bit++)
            crc = crc >> 1 ^ (0xedb88320 & -(crc & 1));
        crc = way ? table[crc & 0xff] ^ crc >> 8 : crc;
    }
    return crc;
}

static uint64_t sum_large(const uint32_t *words, size_t count, bool has_branch)
{
    uint64_t sum = 0;

    for (int round = 0; round < 150; round++)
        for (size_t i = 0; i < count; i++)
            if (!has_branch) {
                uint32_t mask = -(words[i] >> 7);

                OPAQUE(mask);
                sum += words[i] & mask;
            } else if (words[i] >= 128) {
                sum += words[i];
                OPAQUE(sum);
            }
    return sum;
}

PAIR(sorted_branch)
{
    uint32_t *words = random_words(1 << 17, 256);

    if (way)
        qsort(words, 1 << 17, sizeof *words, compare_words);
    return sum_large(words, 1 << 17, true);
}

PAIR(branch_free)
{
    return sum_large(random_words(1 << 17, 256), 1 << 17, !way);
}

PAIR(branch_free_partition)
{
    uint32_t *words = random_words(1 << 16, 1000), *kept = allocate(4 << 16);
    size_t count = 0;

    for (int round = 0; round < 250; round++) {
        count = 0;
        for (size_t i = 0; i < 1 << 16; i++)
            if (way)
                kept[count] = words[i], count += words[i] < 400;
            else if (words[i] < 400)
                kept[count++] = words[i];
    }
    return count;
}

PAIR(bit_counting)
{
    uint64_t total = 0;

    for (int i = 0; i < 4000000; i++) {
        uint32_t word = next_random();

        for (; !way && word; word &= word - 1, total++)
            OPAQUE(word);
        word -= word >> 1 & 0x55555555;
        word = (word & 0x33333333) + (word >> 2 & 0x33333333);
        total += ((word + (word >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
    }
    return total;
}

static NOINLINE uint64_t add_one(uint64_t x)
{
    return x + 1;
}
static NOINLINE uint64_t add_two(uint64_t x)
{
    return x + 2;
}
static NOINLINE uint64_t flip(uint64_t x)
{
    return x ^ 5;
}
static NOINLINE uint64_t take_one(uint64_t x)
{
    return x - 1;
}

PAIR(grouped_calls)
{
    static uint64_t (*const methods[])(uint64_t) = {add_one, add_two, flip, take_one};
    uint32_t *kinds = random_words(1 << 16, 4);
    uint64_t value = 0;

    if (way)
        qsort(kinds, 1 << 16, sizeof *kinds, compare_words);
    for (int round = 0; round < 130; round++)
        for (size_t i = 0; i < 1 << 16; i++)
            value = methods[kinds[i]](value);
    return value;
}

PAIR(classes_by_table)
{
    static const char classes[8] = {1, 0, 2, 0, 3, 1, 0, 2};
    uint32_t *text = random_words(1 << 16, 8);
    uint64_t counts[4] = {0};

    for (int round = 0; round < 150; round++)
        for (size_t i = 0; i < 1 << 16; i++)
            if (way)
                counts[(int)classes[text[i]]]++;
            else if (text[i] == 0 || text[i] == 5)
                counts[1] = add_one(counts[1]);
            else if (text[i] == 2 || text[i] == 7)
                counts[2] = add_two(counts[2]);
    return counts[1];
}

PAIR(linear_search)
{
    static uint32_t keys[16];
    uint64_t sum = 0;

    for (uint32_t i = 0; i < 16; i++)
        keys[i] = i * 64;
    for (int i = 0; i < 2000000; i++) {
        uint32_t key = next_random() % 1024, at = 0;

        for (uint32_t j = 0; way && j < 16; j++)
            at += keys[j] <= key;
        for (uint32_t step = 8; !way && step; step /= 2)
            if (keys[at + step] <= key) {
                at += step;
                OPAQUE(at);
            }
        sum += at;
    }
    return sum;
}

PAIR(inlined_call)
{
    uint64_t value = 0;

    for (int i = 0; i < 50000000; i++) {
        value = way ? value + 1 : add_one(value);
        OPAQUE(value);
    }
    return value;
}

PAIR(power_by_products)
{
    volatile double exponent = 3;
    double sum = 0;

    for (int i = 1; i < 2500000; i++)
        sum += way ? exp(exponent * log(i)) : pow(i, exponent);
    return (uint64_t)(sum / 1e20);
}
