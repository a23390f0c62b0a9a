/* The work of benchmark `which`, of ten. The fourth has EXTRA steps more in every thousand. */
#pragma once

#ifndef EXTRA
#define EXTRA 0
#endif

static inline unsigned long work(int which)
{
    unsigned long sum = 1, steps = 1000 * (which + 1) + (which == 3 ? 4 * EXTRA : 0);

    __asm__ volatile("" : "+r"(steps));
    for (unsigned long i = 0; i < steps; i++) {
        sum = sum * 3 + i;
        __asm__ volatile("" : "+r"(sum));
    }
    return sum;
}
