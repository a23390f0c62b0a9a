/* Coroutines of three kinds. Under each, `heavy` calls `spin` 30 times, and `light` 10 times. */
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define KEPT __attribute__((noinline))
#define NO_TAIL_CALL() __asm__ volatile("")

enum {
    COROUTINES = 2,
    TURNS = 10,
    STACK_BYTES = 1 << 15,
};

/* 2,002 instructions; and a switch in the manner of Boost.Context. */
__asm__(".text\n.type spin, @function\nspin: mov $1000, %eax\n1: dec %eax\njnz 1b\nret\n"
        ".size spin, . - spin\n"
        ".type change_stack, @function\nchange_stack:\n"
        ".irp r, rbx, rbp, r12, r13, r14, r15\npush %\\r\n.endr\n"
        "mov %rsp, (%rdi)\nmov %rsi, %rsp\n"
        ".irp r, r15, r14, r13, r12, rbp, rbx\npop %\\r\n.endr\n"
        "ret\n.size change_stack, . - change_stack");

void spin(void);
void change_stack(void **saved, void *next);

/* The last of each is the scheduler's. */
static ucontext_t contexts[COROUTINES + 1];
static sigjmp_buf landings[COROUTINES + 1];
static void *stack_pointers[COROUTINES + 1];
static int has_landing[COROUTINES + 1], running = COROUTINES;
static const char *kind;

KEPT static void go_to(int next)
{
    int self = running;

    running = next;
    if (strcmp(kind, "context") == 0) {
        swapcontext(&contexts[self], &contexts[next]);
    } else if (strcmp(kind, "assembly") == 0) {
        change_stack(&stack_pointers[self], stack_pointers[next]);
    } else if (!sigsetjmp(landings[self], 0)) {
        has_landing[self] = 1;
        if (has_landing[next])
            siglongjmp(landings[next], 1);
        setcontext(&contexts[next]);
    }
    NO_TAIL_CALL();
}

KEPT static void heavy(void)
{
    for (int i = 0; i < 3 * TURNS; i++) {
        spin();
        if (i % 3 == 2)
            go_to(COROUTINES);
    }
    abort();
}

KEPT static void light(void)
{
    for (int i = 0; i < TURNS; i++) {
        spin();
        go_to(COROUTINES);
    }
    exit(1);
}

KEPT static void schedule(void)
{
    for (int turn = 0; turn < COROUTINES * TURNS; turn++)
        go_to(turn % COROUTINES);
    spin();
    NO_TAIL_CALL();
}

/* The stacks lie side by side, in this frame or on the heap. */
int main(int argc, char **argv)
{
    void (*const bodies[])(void) = {heavy, light};
    _Alignas(16) char in_frame[COROUTINES * STACK_BYTES];
    static char *on_heap;
    char *stacks = argc > 2 ? in_frame : (on_heap = malloc(sizeof in_frame));

    kind = argv[1];
    for (size_t i = 0; i < COROUTINES; i++) {
        void **top = (void **)(stacks + (i + 1) * STACK_BYTES - 256);

        getcontext(&contexts[i]);
        contexts[i].uc_stack = (stack_t){.ss_sp = stacks + i * STACK_BYTES, .ss_size = STACK_BYTES};
        makecontext(&contexts[i], bodies[i], 0);
        *top = bodies[i];
        stack_pointers[i] = top - 6;
    }
    schedule();
    free(on_heap);
}
