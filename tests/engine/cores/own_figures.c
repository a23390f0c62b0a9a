/* Works on three cores, and prints in milliseconds what each source says of that. */
#include <sched.h>
#include <sys/resource.h>
#include <sys/times.h>

#include "file/files.h"
#include "tasks.h"

static unsigned cores_seen;

static void *work(void *unused)
{
    long rounds = 100000000;

    __asm__ volatile("1: dec %0; jg 1b" : "+r"(rounds));
    __atomic_or_fetch(&cores_seen, 1U << sched_getcpu(), __ATOMIC_SEQ_CST);
    return unused;
}

static long field(const char *path, int index)
{
    char *text = read_file(path);

    for (int i = 0; i < index; i++)
        text += strcspn(text, " "), text += strspn(text, " ");
    return strtol(text, NULL, 10);
}

int main(void)
{
    int64_t start_ns = read_clock_ns(CLOCK_MONOTONIC);
    pthread_t threads[] = {start_thread(work, NULL), start_thread(work, NULL)};
    struct rusage usage;
    struct tms ticks;

    work(NULL);
    join_thread(threads[0]);
    join_thread(threads[1]);
    EXPECT(getrusage(RUSAGE_SELF, &usage) == 0 && times(&ticks) > 0);
    printf("%ld %ld %d\n", (read_clock_ns(CLOCK_MONOTONIC) - start_ns) / MS,
           read_clock_ns(CLOCK_THREAD_CPUTIME_ID) / MS, __builtin_popcount(cores_seen));
    printf("%ld %ld %ld ", read_clock_ns(CLOCK_PROCESS_CPUTIME_ID) / MS,
           usage.ru_utime.tv_usec / 1000, ticks.tms_utime * 10);
    printf("%ld ", field("/proc/self/stat", 13) * 10);
    printf("%ld\n", field("/proc/stat", 1) * 10);
}
