/* What the machine is doing now: the noise in a fixed loop, and who ran meanwhile. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/monotonic.h"
#include "base/random.h"
#include "host/checks.h"
#include "host/files.h"
#include "host/tasks.h"
#include "stats/summary.h"

#define WATCH_NS (500 * NS_PER_MS)
#define BUSY_PERCENT 10.0
#define STEAL_PERCENT 0.5

enum {
    /* About a millisecond, over a table that fits a core's own caches. */
    LOOP_STEPS = 100000,
    TABLE_WORDS = 16384,
    MAX_NAMED = 5,
};

static void run_loop(void)
{
    static volatile uint64_t table[TABLE_WORDS];
    uint64_t word = 1;

    for (uint64_t step = 0; step < LOOP_STEPS; step++)
        word = random_mix(word + step + table[word % TABLE_WORDS]);
}

static struct noise measure_noise(void)
{
    VECTOR(double) times = {0};

    run_loop();
    for (int64_t first_ns = monotonic_ns(), start_ns = first_ns; start_ns - first_ns < WATCH_NS;) {
        run_loop();
        VECTOR_PUSH(&times, (double)(monotonic_ns() - start_ns));
        start_ns = monotonic_ns();
    }

    struct summary summary = stats_summarise(times.items, times.count);
    double *sorted = stats_sorted(times.items, times.count);
    struct noise noise = {times.count, summary.median, summary.mad,
                          stats_quantile(sorted, times.count, 0.99)};

    free(sorted);
    free(times.items);
    return noise;
}

struct cpu_ticks {
    double working, stolen;
};

static struct cpu_ticks read_cpu_ticks(void)
{
    char *text = host_read("/proc/stat");
    double user = 0, nice = 0, system = 0, stolen = -1;

    if (text)
        sscanf(text, "cpu %lf %lf %lf %*s %*s %*s %*s %lf", &user, &nice, &system, &stolen);
    free(text);
    return (struct cpu_ticks){user + nice + system, stolen};
}

static double stolen_percent(double stolen, double working)
{
    return stolen > 0 ? 100 * stolen / (stolen + working) : 0;
}

/* Half a second is only fifty ticks a CPU, so the share since boot counts too. */
static void check_steal(struct findings *findings, struct cpu_ticks before, struct cpu_ticks after)
{
    double now = stolen_percent(after.stolen - before.stolen, after.working - before.working);
    double ever = stolen_percent(after.stolen, after.working);

    if (after.stolen < 0)
        finding_unknown(findings, "steal-time", "/proc/stat does not show it");
    else if (ever > STEAL_PERCENT || (now > STEAL_PERCENT && after.stolen - before.stolen > 1))
        finding_noisy(findings, "steal-time",
                      "the hypervisor runs other guests in the middle of the benchmark",
                      "use dedicated cores, or count instead of timing: steady stat -- COMMAND",
                      "%.1f%% of the working time now, %.1f%% since boot", now, ever);
    else
        finding_quiet(findings, "steal-time", "%.1f%% of the working time since boot", ever);
}

static int compare_by_ticks(const void *left, const void *right)
{
    const struct task *a = left, *b = right;

    return (a->cpu_ticks < b->cpu_ticks) - (a->cpu_ticks > b->cpu_ticks);
}

/* Leaves in `after` the ticks used since `before`, the busiest first. Both are in order of id. */
static void subtract_ticks(const task_list *before, task_list *after)
{
    for (size_t i = 0, old = 0; i < after->count; i++) {
        struct task *task = &after->items[i];

        while (old < before->count && before->items[old].id < task->id)
            old++;
        if (task->id == getpid())
            task->cpu_ticks = 0;
        else if (old < before->count && before->items[old].id == task->id &&
                 before->items[old].start_tick == task->start_tick)
            task->cpu_ticks -= before->items[old].cpu_ticks;
    }
    if (after->count)
        qsort(after->items, after->count, sizeof *after->items, compare_by_ticks);
}

static void check_busy(struct findings *findings, const task_list *tasks, double elapsed_ticks)
{
    char names[MAX_NAMED * 64] = "", ids[MAX_NAMED * 16] = "", *name = names, *id = ids;

    for (size_t i = 0; i < MIN(tasks->count, MAX_NAMED); i++) {
        const struct task *task = &tasks->items[i];
        double percent = 100 * (double)task->cpu_ticks / elapsed_ticks;

        if (percent < BUSY_PERCENT)
            break;
        name +=
            sprintf(name, "%s%s (pid %d, %.0f%%)", i ? ", " : "", task->name, task->id, percent);
        id += sprintf(id, " %d", task->id);
    }
    if (*names) {
        char *cure = xasprintf("end them, or pause them with 'kill -STOP%s' (-CONT resumes)", ids);

        finding_noisy(findings, "busy-processes", "they take cores, caches and memory bandwidth",
                      cure, "%s", names);
        free(cure);
    } else {
        finding_quiet(findings, "busy-processes", "none uses %.0f%% of a CPU", BUSY_PERCENT);
    }
}

void check_activity(struct findings *findings)
{
    int64_t start_ns = monotonic_ns();
    task_list before = tasks_list_processes();
    struct cpu_ticks ticks_before = read_cpu_ticks();

    findings->noise = measure_noise();
    check_steal(findings, ticks_before, read_cpu_ticks());

    task_list after = tasks_list_processes();
    double elapsed_s = (double)(monotonic_ns() - start_ns) / NS_PER_SECOND;

    subtract_ticks(&before, &after);
    check_busy(findings, &after, elapsed_s * (double)sysconf(_SC_CLK_TCK));
    free(before.items);
    free(after.items);
}
