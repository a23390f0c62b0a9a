/* 512 small rules, of which every other one is ever applied: about as much hot code as the
 * first-level instruction cache holds, as in an interpreter or a packet filter. */
#include <stdint.h>
#include <stdio.h>

#define STEP(n) x = (x ^ x >> 13) * (0x9e3779b97f4a7c15 + 2ULL * (n));
#define DEFINE(n)                                                                                  \
    static uint64_t rule_##n(uint64_t x)                                                           \
    {                                                                                              \
        STEP(n) STEP((n) + 1) STEP((n) + 2) return x;                                              \
    }
#define LIST(n) rule_##n,

// clang-format off
#define EIGHT(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7)
#define SIXTY_FOUR(f, n) EIGHT(f, n##0) EIGHT(f, n##1) EIGHT(f, n##2) EIGHT(f, n##3) \
                         EIGHT(f, n##4) EIGHT(f, n##5) EIGHT(f, n##6) EIGHT(f, n##7)
#define ALL(f) SIXTY_FOUR(f, 1) SIXTY_FOUR(f, 2) SIXTY_FOUR(f, 3) SIXTY_FOUR(f, 4) \
               SIXTY_FOUR(f, 5) SIXTY_FOUR(f, 6) SIXTY_FOUR(f, 7) SIXTY_FOUR(f, 8)
// clang-format on

ALL(DEFINE)

static uint64_t (*const rules[])(uint64_t) = {ALL(LIST)};

#ifdef EXTRA_CALL
/* This and its one call are the whole difference between the two builds. */
__attribute__((noinline)) static void do_nothing(void)
{
    __asm__ volatile("");
}
#endif

int main(void)
{
    uint64_t x = 1;

#ifdef EXTRA_CALL
    do_nothing();
#endif
    for (int round = 0; round < 500; round++)
        for (size_t i = 0; i < sizeof rules / sizeof *rules; i += 2)
            x = rules[i](x);
    return printf("%lx\n", x) < 0;
}
