/* The vDSO is an ELF image with Linux's functions, and its clocks agree with the system calls. */
#include <dlfcn.h>
#include <elf.h>
#include <sys/auxv.h>
#include <sys/time.h>

#include "tasks.h"

static int64_t ask_kernel(clockid_t clock)
{
    struct timespec now;

    EXPECT(syscall(SYS_clock_gettime, clock, &now) == 0);
    return now.tv_sec * 1000 * MS + now.tv_nsec;
}

int main(void)
{
    static const clockid_t CLOCKS[] = {CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_BOOTTIME,
                                       CLOCK_MONOTONIC_RAW, CLOCK_TAI};
    struct timeval date;

    EXPECT(memcmp((void *)getauxval(AT_SYSINFO_EHDR), ELFMAG, SELFMAG) == 0);
    EXPECT(dlsym(dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD), "__vdso_clock_gettime"));
    for (size_t i = 0; i < 2 * sizeof CLOCKS / sizeof *CLOCKS; i++) {
        int64_t before = ask_kernel(CLOCKS[i / 2]), between = read_clock_ns(CLOCKS[i / 2]);

        EXPECT(before <= between && between <= ask_kernel(CLOCKS[i / 2]));
    }
    int64_t before = ask_kernel(CLOCK_REALTIME);

    EXPECT(gettimeofday(&date, NULL) == 0 && labs(time(NULL) - date.tv_sec) <= 1);
    EXPECT(before / 1000 <= date.tv_sec * 1000000 + date.tv_usec);
    EXPECT(date.tv_sec * 1000000 + date.tv_usec <= ask_kernel(CLOCK_REALTIME) / 1000);
}
