/* Marks the parts of a program that steady reports on, and reads its count. For C and C++.
 *
 * There is nothing to link. In a native run, and on other processors, the calls do nothing and give
 * 0. Each is a client request in Valgrind's form: a few instructions, which are counted too. */
#ifndef STEADY_H
#define STEADY_H

#include <stdint.h>

#define STEADY_REQUEST_PRESENT 0x53540000
#define STEADY_REQUEST_START 0x53540001
#define STEADY_REQUEST_STOP 0x53540002
#define STEADY_REQUEST_BEGIN 0x53540003
#define STEADY_REQUEST_END 0x53540004
#define STEADY_REQUEST_INSTRUCTIONS 0x53540005
#define STEADY_REQUEST_START_ALL 0x53540006 /* what `steady mark` sends */
#define STEADY_REQUEST_STOP_ALL 0x53540007

#define STEADY_INLINE static __inline__ __attribute__((__always_inline__, __unused__))

STEADY_INLINE uint64_t steady_request(uint64_t request, const char *name)
{
    uint64_t answer = 0;
#if defined(__x86_64__) && defined(__LP64__)
    struct {
        uint64_t request;
        const char *name;
        uint64_t unused[4];
    } block;

    block.request = request;
    block.name = name;
    /* Four rotations of rdi that add up to none, and xchg rbx, rbx. */
    __asm__ __volatile__(".byte 0x48, 0xc1, 0xc7, 0x03, 0x48, 0xc1, 0xc7, 0x0d\n\t"
                         ".byte 0x48, 0xc1, 0xc7, 0x3d, 0x48, 0xc1, 0xc7, 0x33\n\t"
                         ".byte 0x48, 0x87, 0xdb"
                         : "+d"(answer)
                         : "a"(&block)
                         : "cc", "memory");
#else
    (void)request;
    (void)name;
#endif
    return answer;
}

/* 1 under steady, or else 0. */
STEADY_INLINE int steady_is_present(void)
{
    return steady_request(STEADY_REQUEST_PRESENT, "") != 0;
}

/* Between these, all threads of the process are in the region "marked". They do not nest. */
STEADY_INLINE void steady_start(void)
{
    steady_request(STEADY_REQUEST_START, "");
}

STEADY_INLINE void steady_stop(void)
{
    steady_request(STEADY_REQUEST_STOP, "");
}

/* Between these, the calling thread is in the region `name`. Regions may nest and overlap. */
STEADY_INLINE void steady_region_begin(const char *name)
{
    steady_request(STEADY_REQUEST_BEGIN, name);
}

STEADY_INLINE void steady_region_end(const char *name)
{
    steady_request(STEADY_REQUEST_END, name);
}

/* The instructions that the calling thread has completed, whatever steady was told to count. */
STEADY_INLINE uint64_t steady_instructions(void)
{
    return steady_request(STEADY_REQUEST_INSTRUCTIONS, "");
}

#undef STEADY_INLINE

#endif
