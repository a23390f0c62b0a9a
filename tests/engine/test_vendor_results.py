"""Instructions whose results differ between vendors give the virtual CPU's on every host."""

from decimal import Decimal, getcontext
from fractions import Fraction
from pathlib import Path

import pytest

from harness import measure, needs_engine, run

pytestmark = needs_engine

ESTIMATES = r"""
#include <immintrin.h>
#include <stdio.h>
#define SHOW(vector) do { union { __m256 all; unsigned lanes[8]; } u = {vector}; \
    for (int i = 0; i < 8; i++) printf("%08x ", u.lanes[i]); } while (0)
int main(void) {
    for (unsigned long bits = 0; bits < 1UL << 32; bits += 0x7f0123) {
        volatile __m256 x =
            (__m256)_mm256_setr_epi32(bits, bits & 0xff800000, 1, 2, 3, 4, 5, ~bits);
        __m128 low = _mm256_castps256_ps128(x);
        printf("%08lx ", bits);
        SHOW(_mm256_rcp_ps(x));
        SHOW(_mm256_rsqrt_ps(x));
        SHOW(_mm256_set_m128(_mm_rcp_ss(low), _mm_rsqrt_ss(low)));
        __asm__("rsqrtps %0, %0; rcpss %1, %0" : "+x"(low) : "m"(x));
        SHOW(_mm256_set_m128(low, low));
        static __m128 far;
        unsigned char carry, overflow;
        far = _mm256_castps256_ps128(x);
        __asm__("lea %3, %%r10; mov $0x7f, %%al; add $0x7f, %%al; stc; vmovaps %0, %%xmm12;"
                "vrsqrtss (%%r10), %%xmm12, %%xmm11; rcpps %3, %%xmm12; rcpss (%%r10), %%xmm12;"
                "vxorps %%xmm11, %%xmm12, %0; setc %1; seto %2"
                : "+x"(low), "=q"(carry), "=q"(overflow)
                : "m"(far) : "rax", "r10", "xmm11", "xmm12");
        SHOW(_mm256_set_m128(low, low));
        printf("%d %d\n", carry, overflow);
    }
}"""

LOGARITHMS = r"""
#include <stdio.h>
int main(void) {
    for (int i = 2; i < 400; i++) {
        long double result;
        __asm__("fyl2x" : "=t"(result) : "0"((long double)i), "u"(1.0L) : "st(1)");
        printf("%.70Lf\n", result);
    }
}"""

OTHER_FUNCTIONS = r"""
#include <stdio.h>
#define ONE(name) __asm__(name : "=t"(a) : "0"(x)); printf("%.13Lg ", a)
#define TWO(name) __asm__(name : "=t"(a), "=u"(b) : "0"(x)); printf("%.13Lg %.13Lg ", a, b)
#define POP(name) __asm__(name : "=t"(a) : "0"(x), "u"(3.0L) : "st(1)"); printf("%.13Lg ", a)
int main(void) {
    long double a, b, x, inputs[] = {0, -0.0L, 0.25, -0.125, 1e-4000L, __builtin_nanl("")};
    for (int i = 0; i < 6; i++) {
        x = inputs[i];
        ONE("fsin"); ONE("fcos"); ONE("f2xm1"); TWO("fsincos"); TWO("fptan");
        POP("fpatan"); POP("fyl2x"); POP("fyl2xp1");
    }
    x = 1e30L;
    ONE("fsin");
}"""


def test_estimates_are_intels_whatever_the_host(build_c):
    program = build_c(ESTIMATES, "-mavx")
    usual, computed = measure(program), measure(program, debug="vendor")
    assert (usual.stdout, usual.counts) == (computed.stdout, computed.counts)
    for line in computed.stdout.splitlines():
        bits, reciprocal = (int(word, 16) for word in line.split()[:2])
        if 0 < bits >> 23 < 253:
            middle = 4097 + 2 * (bits >> 12 & 0x7ff)
            assert reciprocal == 253 - (bits >> 23) << 23 | round(2**25 / middle) - 4096 << 11
    if "GenuineIntel" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("the other estimates are checked against an Intel host")
    assert computed.stdout == run(program).stdout


def test_x87_logarithms_are_rounded_correctly(build_c):
    getcontext().prec = 60
    for number, shown in enumerate(measure(build_c(LOGARITHMS)).stdout.split(), 2):
        truth = Fraction(Decimal(number).ln() / Decimal(2).ln())
        last_place = Fraction(2) ** (int(Fraction(shown)).bit_length() - 64)
        assert Fraction(shown) == round(truth / last_place) * last_place, number


def test_x87_functions_agree_with_the_host_but_for_rounding(build_c):
    program = build_c(OTHER_FUNCTIONS)
    assert measure(program).stdout == run(program).stdout
