// flags: -lm
/* Each thread keeps its own vector registers, rounding mode and thread-local base, wherever it is
 * preempted; and a thread that spins in code sees another thread change it. */
#include "guest.h"

#include <fenv.h>
#include <pthread.h>
#include <sys/mman.h>

static _Thread_local uint64_t own;

static void *compute(void *argument)
{
    static const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    double sum = 0;
    long double precise = 0;

    EXPECT(fesetround(modes[(long)argument]) == 0);
    for (long i = 1; i < 1000000; i++) {
        sum += -1.0 / (double)(i % 7 - 10) - 0.3;
        precise += 1.0L / (long double)i;
        *(volatile uint64_t *)&own += (long)argument;
    }

    char *text = NULL;

    EXPECT(asprintf(&text, "%a %La %lu", sum, precise, own) > 0);
    return text;
}

static void release_a_spinning_thread(void)
{
    /* 1: movb $1, (%rdi); jmp 1b; ret */
    static const uint8_t spin[] = {0xc6, 0x07, 0x01, 0xeb, 0xfb, 0xc3};
    volatile uint8_t *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    static volatile bool spinning;
    pthread_t thread;

    EXPECT(code != MAP_FAILED);
    memcpy((void *)code, spin, sizeof spin);
    EXPECT(pthread_create(&thread, NULL, (void *(*)(void *))code, (void *)&spinning) == 0);
    while (!spinning)
        continue;
    code[4] = 0;
    EXPECT(pthread_join(thread, NULL) == 0);
}

int main(void)
{
    pthread_t threads[3];

    for (long i = 0; i < 3; i++)
        EXPECT(pthread_create(&threads[i], NULL, compute, (void *)i) == 0);
    for (long i = 0; i < 3; i++) {
        void *text = NULL;

        EXPECT(pthread_join(threads[i], &text) == 0);
        puts(text);
        free(text);
    }
    release_a_spinning_thread();
    return 0;
}
