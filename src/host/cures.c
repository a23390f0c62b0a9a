#include "host/cures.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "host/cpus.h"
#include "host/knobs.h"
#include "host/pmu.h"
#include "host/tasks.h"

/* A core runs at the speed that its fastest thread asks for, so siblings need no change. */
static cpu_set_t cpus_in_use(const struct reservation *reservation)
{
    return CPU_COUNT(&reservation->cpus) ? reservation->cpus : reservation->others;
}

static void cure_governor(struct changes *changes, struct reservation *reservation)
{
    cpu_set_t cpus = cpus_in_use(reservation);

    CPUS_FOR_EACH(cpu, &cpus) {
        char *governor = xasprintf(KNOB_GOVERNOR, cpu);
        /* Some drivers reset this whenever the governor changes. */
        char *preference = xasprintf(HOST_CPUS "/cpu%d/cpufreq/energy_performance_preference", cpu);

        if (!host_exists("%s", governor))
            change_fail(changes, "the kernel does not control the CPUs' frequency");
        else if (!host_setting_is(governor, "performance") && change_remember(changes, preference))
            change_set(changes, governor, "performance");
        free(governor);
        free(preference);
    }
}

static void cure_turbo(struct changes *changes, struct reservation *reservation)
{
    if (host_exists(KNOB_INTEL_NO_TURBO)) {
        change_set(changes, KNOB_INTEL_NO_TURBO, "1");
        return;
    }

    cpu_set_t cpus = cpus_in_use(reservation), online = cpus_read_list(HOST_CPUS "/online");
    bool is_shared = host_exists(KNOB_BOOST), remembered = true;

    /* The shared switch sets each CPU's own. */
    CPUS_FOR_EACH(cpu, is_shared ? &online : &cpus) {
        char *path = xasprintf(KNOB_CPU_BOOST, cpu);

        if (is_shared)
            remembered &= change_remember(changes, path);
        else if (host_exists("%s", path))
            change_set(changes, path, "0");
        else
            change_fail(changes, "the kernel has no switch for it");
        free(path);
    }
    if (is_shared && remembered)
        change_set(changes, KNOB_BOOST, "0");
}

static void cure_aslr(struct changes *changes, struct reservation *reservation)
{
    (void)reservation;
    change_set(changes, KNOB_ASLR, "0");
}

/* A program that asks for huge pages still gets them. */
static void cure_huge_pages(struct changes *changes, struct reservation *reservation)
{
    (void)reservation;
    if (host_setting_is(KNOB_HUGE_PAGES, "always"))
        change_set(changes, KNOB_HUGE_PAGES, "madvise");
}

/* `swapoff` could take minutes, or run the machine out of memory. */
static void cure_swap(struct changes *changes, struct reservation *reservation)
{
    (void)reservation;
    change_set(changes, KNOB_SWAPPINESS, "0");
}

/* The watchdog holds a counter, and interrupts every CPU. */
static void cure_pmu(struct changes *changes, struct reservation *reservation)
{
    (void)reservation;
    if (!pmu_is_present()) {
        change_fail(changes, "this machine has none");
        return;
    }
    if (host_read_number(0, KNOB_NMI_WATCHDOG))
        change_set(changes, KNOB_NMI_WATCHDOG, "0");
    if (host_read_number(0, HOST_PERF_PARANOID) > 1)
        change_set(changes, HOST_PERF_PARANOID, "1");
}

static void pause_irqbalance(struct changes *changes)
{
    task_list processes = tasks_list_processes();

    for (size_t i = 0; i < processes.count; i++) {
        const struct task *process = &processes.items[i];

        if (!task_balances_interrupts(process) || !task_is_alive(process->id, process->start_tick))
            continue;

        char *subject = xasprintf("%d %llu", process->id, process->start_tick);

        if (change_record(changes, UNDO_RESUME, subject, process->name)) {
            if (changes->dry_run || kill(process->id, SIGSTOP) == 0)
                change_announce(changes, "pause irqbalance (pid %d)", process->id);
            else
                change_fail(changes, "cannot pause irqbalance: %s", strerror(errno));
        }
        free(subject);
    }
    free(processes.items);
}

static void steer_away(struct changes *changes, const char *path,
                       const struct reservation *reservation)
{
    char *old_mask = host_read("%s", path);
    cpu_set_t old;

    if (old_mask && cpus_parse_mask(old_mask, &old) &&
        (cpus_overlap(&old, &reservation->cpus) || cpus_overlap(&old, &reservation->siblings))) {
        cpu_set_t targets = reservation->others;

        if (cpus_overlap(&old, &targets))
            CPU_AND(&targets, &targets, &old);

        char *mask = cpus_format_mask(&targets);

        change_write(changes, path, mask, old_mask);
        free(mask);
    }
    free(old_mask);
}

static void cure_interrupts(struct changes *changes, struct reservation *reservation)
{
    if (CPU_COUNT(&reservation->cpus) == 0) {
        change_fail(changes, "there is no other core to take them");
        return;
    }

    host_paths paths = host_glob(KNOB_INTERRUPTS);

    pause_irqbalance(changes);
    steer_away(changes, "/proc/irq/default_smp_affinity", reservation);
    steer_away(changes, "/sys/devices/virtual/workqueue/cpumask", reservation);
    for (size_t i = 0; i < paths.count; i++)
        steer_away(changes, paths.items[i], reservation);
    host_paths_free(&paths);
}

/* CPUs go offline last, and so come back first: until then their files cannot be written. */
void cures_apply(struct changes *changes, struct reservation *reservation, const bool *skipped)
{
    static void (*const cures[CURE_COUNT])(struct changes *, struct reservation *) = {
        [CURE_GOVERNOR] = cure_governor,
        [CURE_TURBO] = cure_turbo,
        [CURE_ASLR] = cure_aslr,
        [CURE_HUGE_PAGES] = cure_huge_pages,
        [CURE_SWAP] = cure_swap,
        [CURE_PMU] = cure_pmu,
        [CURE_INTERRUPTS] = cure_interrupts,
        [CURE_ISOLATION] = reservation_isolate,
        [CURE_SMT] = reservation_take_siblings_offline,
    };

    for (changes->current = 0; changes->current < CURE_COUNT; changes->current++)
        if (!skipped[changes->current])
            cures[changes->current](changes, reservation);
}
