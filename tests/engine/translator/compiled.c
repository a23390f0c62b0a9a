/* Ordinary C of many shapes, for the compiler to translate in its own ways. It prints its results.
 */
#include "bare.h"

#include <stdarg.h>

enum {
    COUNT = 64
};

static uint64_t state = 88172645463325252;

static uint64_t next_random(void)
{
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

static void print(uint64_t number)
{
    char text[17] = {[16] = '\n'};

    for (int i = 15; i >= 0; i--, number >>= 4)
        text[i] = "0123456789abcdef"[number & 15];
    CALL(write, 1, (long)text, sizeof text);
}

static bool ascending(int left, int right)
{
    return left < right;
}

static bool by_low_byte(int left, int right)
{
    return (left & 255) < (right & 255);
}

__attribute__((noinline)) static void sort(int *items, int count, bool (*before)(int, int))
{
    int low = 0;

    if (count < 2)
        return;
    for (int i = 0; i < count; i++) {
        if (i == count - 1 || before(items[i], items[count - 1])) {
            int moved = items[i];

            items[i] = items[low];
            items[low++] = moved;
        }
    }
    sort(items, low - 1, before);
    sort(items + low, count - low, before);
}

/* A jump table, with more live values than there are registers to spare. */
static uint64_t interpret(const int *program)
{
    uint64_t a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, j = 9, k = 10, m = 11;

    for (int i = 0; i < 3 * COUNT; i++) {
        switch (program[i % COUNT] & 7) {
        case 0:
            a += b * k;
            break;
        case 1:
            b ^= c >> (d & 63);
            break;
        case 2:
            c -= e / (f | 1);
            break;
        case 3:
            d = (uint64_t)((unsigned __int128)g * ~h >> 64) + m;
            break;
        case 4:
            e += (uint64_t)__builtin_ctzll(a | 1UL << 40) + j;
            break;
        case 5:
            f = f < g ? h : __builtin_bswap64(j);
            break;
        case 6:
            g += k++ % 13;
            break;
        default:
            h ^= j += m--;
        }
    }
    return a ^ b ^ c ^ d ^ e ^ f ^ g ^ h ^ j ^ k ^ m;
}

static uint64_t vectorise(const int *items)
{
    float scaled[COUNT];
    int64_t sum = 0;
    long double precise = 1;

    for (int i = 0; i < COUNT; i++)
        scaled[i] = (float)(items[i] & 0xfff) * 0.25F + (float)i;
    for (int i = 0; i < COUNT; i++)
        sum += (int64_t)(int)scaled[i] * (items[COUNT - 1 - i] & 0xff);
    for (int i = 0; i < 16; i++)
        precise = precise * 1.5L + scaled[i];
    return sum + (int64_t)precise;
}

static uint64_t add_variadic(int count, ...)
{
    uint64_t *terms = __builtin_alloca(count * sizeof *terms), sum = 0;
    va_list arguments;

    va_start(arguments, count);
    for (int i = 0; i < count; i++)
        terms[i] = i % 2 ? (uint64_t)va_arg(arguments, double) : va_arg(arguments, uint64_t);
    va_end(arguments);
    while (count--)
        sum = sum * 31 + terms[count];
    return sum;
}

static void *escape[5];

__attribute__((noinline)) static int descend(int depth)
{
    if (depth == 40)
        __builtin_longjmp(escape, 1);
    state += depth;
    return depth > 99 ? 0 : descend(depth + 1) ^ (int)next_random();
}

int main(void)
{
    int items[COUNT];

    for (int i = 0; i < COUNT; i++)
        items[i] = (int)next_random();
    print(interpret(items));
    sort(items, COUNT, ascending);
    print(vectorise(items));
    sort(items, COUNT, by_low_byte);
    print(vectorise(items));
    print(add_variadic(6, state, 2.5, 3UL, 4e9, 5UL, 6.0));
    if (!__builtin_setjmp(escape))
        descend(0);
    print(state);
    return 0;
}
