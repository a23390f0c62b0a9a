/* Each of the macros plants a change, on the line that names it in a comment. */
#include <stdlib.h>
#include <string.h>

enum {
    ROUNDS = 40000
};

static const char *volatile text = "alpha=beta,gamma=delta,epsilon=zeta";
static volatile size_t sink;

__attribute__((noinline)) static void checksum(const char *word)
{
    for (; *word; word++)
        sink = sink * 31 + *word;
#ifdef OWN_WORK
    for (int i = 0; i < 20; i++) /* OWN_WORK */
        __asm__ volatile("");
#endif
}

__attribute__((noinline)) static void parse(int rounds)
{
    while (rounds--) {
        sink = strspn(text, "alph");
        checksum(text + 30);
#ifdef LIBRARY_CALL
        sink = strlen(text); /* LIBRARY_CALL */
#endif
#ifdef OWN_CALL
        checksum(text + 30); /* OWN_CALL */
#endif
    }
}

int main(void)
{
    parse(ROUNDS);
#ifdef OUTER_CALL
    parse(ROUNDS); /* OUTER_CALL */
#endif
    return EXIT_SUCCESS;
}
