// The stack holds what the program put there and nothing else, above and below the pointer.
#include "runtime.inc"

#define SLOTS 64

// Marks the slots below rsp, runs the body, and requires all but the first `used` to be untouched.
#define SPARES(used, ...) \
        mov rcx, -SLOTS; 7: mov [rsp + rcx * 8], rcx; inc rcx; jnz 7b; __VA_ARGS__; \
        mov rcx, -SLOTS; 7: EXPECT([rsp + rcx * 8], rcx); inc rcx; cmp rcx, -used; jne 7b

main:   mov r15d, 3
again:  SPARES(0, lea r10, [rip + 1f]; jmp r10; 1:)
        SPARES(0, mov edi, -1; SYSCALL(close))
        SPARES(0, xor eax, eax; cpuid; xor ecx, ecx; xgetbv; rdtsc; pause)
        SPARES(0, mov ecx, 9; 1: add r11, r10; loop 1b)
        SPARES(0, mov rax, [rip + saved]; lea r11, [rip + saved]; mov [r11], r10)
        SPARES(1, call nothing; returned:)
        EXPECT_AT([rsp - 8], returned)
        SPARES(1, lea r11, [rip + nothing]; call r11; returned_again:)
        EXPECT_AT([rsp - 8], returned_again)
        SPARES(2, call nested)
        EXPECT_AT([rsp - 16], inner_return)
        dec r15d
        jnz again

        // A return goes where the stack says, not where the call came from.
        mov rbp, rsp
        call skip_next
        ud2
        call abandon
        UNREACHED
abandoned:
        push 1
        push 2
        call drop_two
        EXPECT(rsp, rbp)
        sub rsp, 0x8000
        call drop_many // the immediate is unsigned
        EXPECT(rsp, rbp)

        // Operands on the stack are read before it moves, except that of `pop`.
        lea rax, [rip + nothing]
        push rax
        call [rsp]
        mov [rsp - 8], rax
        call [rsp - 8]
        lea rax, [rip + 1f]
        mov [rsp], rax
        jmp [rsp]
        UNREACHED
1:      push 5
        pop qword ptr [rsp]
        pop rax
        EXPECT(rax, 5)
        push rsp
        EXPECT([rsp], rbp)
        pop rsp
        EXPECT(rsp, rbp)
        mov r10w, 0x1234
        push r10w
        call nothing
        pop r11w
        EXPECT(r11w, 0x1234)

        // `enter` copies outer frame pointers.
        push 11
        push 22
        mov rbx, rsp
        enter 24, 3
        EXPECT(qword ptr [rbp - 8], 11)
        EXPECT(qword ptr [rbp - 16], 22)
        EXPECT([rbp - 24], rbp)
        lea rax, [rbp - 48]
        EXPECT(rsp, rax)
        enter 0, 0
        leave
        leave
        EXPECT(rsp, rbx)

        // Code that has no stack at all.
        xor esp, esp
        mov ecx, 20
1:      lea rax, [rip + 2f]
        jmp rax
2:      loop 1b
        mov edi, -1
        SYSCALL(close)
        EXPECT(rsp, 0)

        // A stack with room for exactly one return address.
        PROTECT(guard, 0)
        lea rsp, [rip + guard + PAGE + 8]
        call nothing
        lea rax, [rip + nothing]
        call rax
        mov rsp, rbx

        // Deeper than any predictor of returns.
        mov edi, 2000
        call recurse
        EXPECT(eax, 2000)
        jmp pass

nothing:
        ret
nested: call nothing
inner_return:
        ret
skip_next:
        add qword ptr [rsp], 2
        ret
abandon:
        call 1f
1:      add rsp, 16
        jmp abandoned
drop_two:
        ret 16
drop_many:
        ret 0x8000
recurse:
        xor eax, eax
        test edi, edi
        jz 1f
        dec edi
        call recurse
        inc eax
1:      rep ret

        .bss
saved:  .skip 8
        .balign PAGE
guard:  .skip 2 * PAGE
