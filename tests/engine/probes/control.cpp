// Every way of leaving a function. `spin` shows in a profile where the program thinks it is.
#include <csetjmp>
#include <csignal>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
#define NO_TAIL_CALL() __asm__ volatile("")

// 2,002 instructions.
__asm__(".text\n.type spin, @function\nspin: mov $1000, %eax\n1: dec %eax\njnz 1b\nret\n"
        ".size spin, . - spin");

extern "C" {
void spin();

static sigjmp_buf landing;
static volatile int deep = 20;

KEPT void pong(int depth);
KEPT void ping(int depth)
{
    depth ? pong(depth - 1) : spin();
    NO_TAIL_CALL();
}

KEPT void pong(int depth)
{
    ping(depth);
    NO_TAIL_CALL();
}

KEPT void tail_callee()
{
    spin();
    NO_TAIL_CALL();
}

KEPT void tail_caller()
{
    tail_callee();
}

KEPT void jumper()
{
    spin();
    siglongjmp(landing, 1); // NOLINT(cert-err52-cpp): what is tested
}

KEPT void jumps()
{
    if (!sigsetjmp(landing, 1))
        jumper();
    spin();
    NO_TAIL_CALL();
}

KEPT void thrower()
{
    spin();
    throw 1;
}

KEPT void catches()
{
    try {
        thrower();
    } catch (int) {
        NO_TAIL_CALL();
    }
    spin();
    NO_TAIL_CALL();
}

KEPT void handler(int number)
{
    spin();
    if (number == SIGUSR2)
        siglongjmp(landing, 1);
}

KEPT void raises()
{
    raise(SIGUSR1);
    if (!sigsetjmp(landing, 1))
        raise(SIGUSR2);
    spin();
    NO_TAIL_CALL();
}

KEPT void *worker(void *unused)
{
    spin();
    return unused;
}

KEPT void forks()
{
    pid_t child = fork();

    spin();
    if (child == 0)
        _exit(0);
    waitpid(child, nullptr, 0);
    NO_TAIL_CALL();
}
}

namespace shapes
{
template <typename T> struct box {
    KEPT static T area(T side)
    {
        spin();
        return side * side;
    }
};
} // namespace shapes

int main() // NOLINT(bugprone-exception-escape)
{
    char alternate[1 << 16]; // above the frames that it interrupts
    stack_t stack = {alternate, 0, sizeof alternate};
    struct sigaction action = {};
    pthread_t thread;

    action.sa_handler = handler;
    action.sa_flags = SA_ONSTACK;
    sigaltstack(&stack, nullptr);
    sigaction(SIGUSR1, &action, nullptr);
    sigaction(SIGUSR2, &action, nullptr);
    ping(deep);
    tail_caller();
    jumps();
    catches();
    raises();
    pthread_create(&thread, nullptr, worker, nullptr);
    pthread_join(thread, nullptr);
    forks();
    return shapes::box<int>::area(deep) != 400;
}
