/* Counts itself with perf_event_open. Only a PMU with no noise could pass this natively. */
#include <linux/perf_event.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "guest.h"

enum {
    TURNS = 100000,
    LOOP = 2 * TURNS,
    SLACK = 200, /* for the calls around it */
};

static void *spin(void *turns)
{
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns));
    return NULL;
}

static int open_event(struct perf_event_attr attributes, int leader)
{
    attributes.size = sizeof attributes;
    attributes.exclude_kernel = 1;
    return (int)syscall(SYS_perf_event_open, &attributes, 0, -1, leader, 0);
}

#define INSTRUCTIONS(...)                                                                          \
    ((struct perf_event_attr){.config = PERF_COUNT_HW_INSTRUCTIONS, __VA_ARGS__})

static uint64_t value_of(int fd)
{
    uint64_t value = 0;

    EXPECT(read(fd, &value, sizeof value) == sizeof value);
    return value;
}

static void count_in_a_group(void)
{
    int leader =
        open_event(INSTRUCTIONS(.disabled = 1, .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID |
                                                              PERF_FORMAT_TOTAL_TIME_RUNNING),
                   -1);
    int cycles = open_event((struct perf_event_attr){.config = PERF_COUNT_HW_CPU_CYCLES}, leader);
    uint64_t words[6], id = 0;

    prctl(PR_GET_DUMPABLE); /* so that binding the symbol is not counted below */
    spin((void *)TURNS);
    EXPECT(value_of(cycles) == 0);
    ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
    spin((void *)TURNS);
    prctl(PR_TASK_PERF_EVENTS_DISABLE);
    spin((void *)TURNS);
    EXPECT(read(leader, words, sizeof words - 1) == -1 && errno == ENOSPC);
    EXPECT(read(leader, words, sizeof words) == sizeof words);
    EXPECT(words[0] == 2 && words[1] >= TURNS && words[2] - LOOP < SLACK && words[4] == words[2]);
    EXPECT(ioctl(cycles, PERF_EVENT_IOC_ID, &id) == 0 && id == words[5] && id != words[3]);
    ioctl(leader, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP);
    EXPECT(value_of(cycles) == 0);
    close(leader);
    close(cycles);
}

static uint64_t read_counter(uint32_t number)
{
    uint32_t low, high;

    __asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(number));
    return (uint64_t)high << 32 | low;
}

static __attribute__((noinline)) uint64_t count_turns(uint32_t number, void *turns)
{
    uint64_t before = read_counter(number);

    spin(turns);
    return read_counter(number) - before;
}

static void count_with_rdpmc(void)
{
    int fd = open_event(INSTRUCTIONS(), -1);
    volatile struct perf_event_mmap_page *page = mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0);

    EXPECT(page != MAP_FAILED && page->cap_user_rdpmc && page->index && page->pmc_width == 48);
    EXPECT(count_turns(page->index - 1, (void *)TURNS) - count_turns(page->index - 1, (void *)1) ==
           LOOP - 2);

    uint64_t counted = page->offset + read_counter(page->index - 1);

    EXPECT(value_of(fd) - counted < SLACK);
    ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
    EXPECT(page->index == 0 && (uint64_t)page->offset == value_of(fd));
}

static void count_children(void)
{
    int own = open_event(INSTRUCTIONS(), -1), all = open_event(INSTRUCTIONS(.inherit = 1), -1);
    int executed = open_event(INSTRUCTIONS(.inherit = 1, .disabled = 1, .enable_on_exec = 1), -1);
    pthread_t thread;

    pthread_create(&thread, NULL, spin, (void *)TURNS);
    pthread_join(thread, NULL);
    EXPECT(value_of(own) < TURNS && value_of(all) > LOOP && value_of(executed) == 0);
    if (fork() == 0)
        _exit(execl("/bin/true", "true", NULL));
    wait(NULL);
    EXPECT(value_of(executed) > 10000);
}

int main(void)
{
    int clock = open_event(
        (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK},
        -1);

    count_in_a_group();
    count_with_rdpmc();
    count_children();
    EXPECT(value_of(clock) > TURNS);
    EXPECT(open_event((struct perf_event_attr){.config = PERF_COUNT_HW_BUS_CYCLES}, -1) == -1 &&
           errno == ENOENT);
    return 0;
}
