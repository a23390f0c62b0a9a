// Code that writes to the very stretch that is running.
#include "runtime.inc"

main:   PROTECT(patching, READ | WRITE | EXECUTE)
        jmp patching

        .balign PAGE
patching:
        // The next instruction.
        mov byte ptr [rip + 1f + 1], 2
1:      mov eax, 1
        EXPECT(eax, 2)

        // Its own bytes, and then round again.
        mov ecx, 2
1:      mov byte ptr [rip + 2f - 1], 9
2:      loop 1b
        EXPECT(byte ptr [rip + 2b - 1], 9)

        // An immediate in a loop, on every round, with flags and r10 and r11 live.
        mov r10d, 100
        xor r11d, r11d
2:      mov [rip + 1f + 3], r10b
        stc
        mov [rip + beside], r10d
1:      adc r11, 0
        dec r10d
        jnz 2b
        EXPECT(r11, 5050 + 100)

        // One instruction becomes five, which moves the count.
        mov ecx, 2
1:      mov eax, 0x90909090
        mov byte ptr [rip + 1b], 0x90
        loop 1b

        // A branch's target, and a function that was called before.
        xor ebx, ebx
2:      jmp 3f
3:      inc ebx
        mov byte ptr [rip + 2b + 1], offset 4f - 3b
        jmp 2b
4:      EXPECT(ebx, 1)
        call constant
        EXPECT(eax, 5)
        inc byte ptr [rip + constant + 1]
        call constant
        EXPECT(eax, 6)

        // A callee changes the code that it returns to.
        call patch_caller
        mov al, 0
        EXPECT(al, 8)

        // By a string instruction, and by the stack.
        lea rdi, [rip + 1f]
        mov al, 0x90
        mov ecx, 4
        rep stosb
1:      ud2
        ud2
        mov rbp, rsp
        lea rsp, [rip + 1f + 8]
        movabs rax, 0x9090909090909090
        push rax
1:      .fill 4, 2, 0x0b0f
        mov rsp, rbp

        // Data beside the code changes nothing.
        mov ecx, 300
1:      inc dword ptr [rip + beside]
        loop 1b
        EXPECT(dword ptr [rip + beside], 301)

        // By now the page is known to be written often; the next instruction must still be seen.
        mov byte ptr [rip + 1f + 1], 4
1:      mov eax, 3
        EXPECT(eax, 4)
        jmp pass

constant:
        mov eax, 5
        ret
patch_caller:
        mov rax, [rsp]
        mov byte ptr [rax + 1], 8
        ret
beside: .long 0
        .balign PAGE
