/* Java finds out that it is not on an 80386 by turning alignment checks on and off again. */
// flags: -mno-red-zone
#include "guest.h"

int main(void)
{
    uint64_t flags;

    __asm__ volatile("pushf; xorl $0x40000, (%%rsp); popf\n"
                     "lea 1f(%%rip), %0; jmp *%0; 1: pushf; mov (%%rsp), %0\n"
                     "xorl $0x40000, (%%rsp); popf"
                     : "=r"(flags));
    EXPECT(flags & 0x40000);
    return 0;
}
