/* For the C programs, which are linked with runtime.S and no C library. */
#pragma once

#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define PAGE 4096L
#define PROT_ALL (PROT_READ | PROT_WRITE | PROT_EXEC)

#define EXPECT(condition)                                                                          \
    do {                                                                                           \
        if (!(condition))                                                                          \
            fail(__LINE__);                                                                        \
    } while (0)

_Noreturn void fail(int line);
void catch_signal(int number, void (*handler)(int, siginfo_t *, void *));

/* Gives the result, or a negative errno. */
#define CALL(name, ...) system_call(SYS_##name, (const long[6]){__VA_ARGS__})

static inline long system_call(long number, const long arguments[6])
{
    register long fourth __asm__("r10") = arguments[3];
    register long fifth __asm__("r8") = arguments[4];
    register long sixth __asm__("r9") = arguments[5];

    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(fourth),
                       "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
    return number;
}

/* Anonymous if `fd` is -1. */
static inline uint8_t *map(const void *address, long bytes, int protection, int flags, long fd)
{
    long mapped =
        CALL(mmap, (long)address, bytes, protection, flags | (fd < 0 ? MAP_ANONYMOUS : 0), fd);

    EXPECT(mapped > 0);
    return (uint8_t *)mapped;
}

/* Writes `mov eax, VALUE; ret`. */
enum {
    CONSTANT_FUNCTION_BYTES = 6
};

static inline void write_constant_function(uint8_t *code, int value)
{
    code[0] = 0xb8;
    __builtin_memcpy(code + 1, &value, sizeof value);
    code[5] = 0xc3;
}

static inline int call_code(const uint8_t *code)
{
    __asm__ volatile("" ::: "memory");
    return ((int (*)(void))code)();
}

/* The status of a child, as wait4 gives it. */
static inline int wait_for(long pid)
{
    int status = -1;

    EXPECT(CALL(wait4, pid, (long)&status) == pid);
    return status;
}
