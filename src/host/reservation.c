#include "host/reservation.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "host/cpus.h"
#include "host/knobs.h"
#include "host/pmu.h"
#include "host/systemd.h"
#include "host/tasks.h"

#define V1_RESERVED CGROUP_V1_CPUSETS CPUSET_RESERVED
#define V1_OTHERS CGROUP_V1_CPUSETS CPUSET_OTHERS
#define V2_RESERVED CGROUP_V2 CPUSET_RESERVED
#define V2_SLICE CGROUP_V2 "/" SYSTEMD_SLICE

/* From this many cores on, two are reserved: one for the benchmark, and one for what times it. */
enum {
    CORES_FOR_TWO = 4
};

static int count_cores(const cpu_set_t *cpus)
{
    int cores = 0;

    CPUS_FOR_EACH(cpu, cpus) {
        cpu_set_t core = cpus_of_core(cpu);

        cores += cpus_next(&core, 0) == cpu;
    }
    return cores;
}

/* The first thread of each of the last cores, fast ones on a hybrid CPU. The first core is left
 * alone, since it takes the interrupts that cannot be moved. */
static cpu_set_t choose_cpus(const cpu_set_t *online)
{
    cpu_set_t first_core = cpus_of_core(cpus_next(online, 0));
    cpu_set_t candidates = cpus_without(online, &first_core), chosen;
    const cpu_set_t preferences[] = {cpus_read_list(HOST_CPUS "/isolated"),
                                     cpus_read_list(HOST_PMUS "/cpu_core/cpus")};
    int wanted = count_cores(online) >= CORES_FOR_TWO ? 2 : 1;

    for (size_t i = 0; i < COUNT_OF(preferences); i++)
        if (cpus_overlap(&candidates, &preferences[i]))
            CPU_AND(&candidates, &candidates, &preferences[i]);
    CPU_ZERO(&chosen);
    for (int cpu = CPU_SETSIZE - 1; cpu >= 0 && CPU_COUNT(&chosen) < wanted; cpu--) {
        if (CPU_ISSET(cpu, &candidates)) {
            cpu_set_t core = cpus_of_core(cpu);

            CPU_AND(&core, &core, &candidates);
            CPU_SET(cpus_next(&core, 0), &chosen);
        }
    }
    return chosen;
}

struct reservation reservation_choose(const char *wanted)
{
    cpu_set_t online = cpus_read_list(HOST_CPUS "/online"), cores;
    struct reservation reservation = {.cpus = choose_cpus(&online)};

    if (wanted && (!*wanted || !cpus_parse_list(wanted, &reservation.cpus)))
        die("--cpus needs a list of CPUs, such as 3 or 2,4-5, not '%s'", wanted);
    CPU_ZERO(&cores);
    CPUS_FOR_EACH(cpu, &reservation.cpus) {
        cpu_set_t core = cpus_of_core(cpu);

        if (!CPU_ISSET(cpu, &online))
            die("--cpus: CPU %d is not online", cpu);
        CPU_OR(&cores, &cores, &core);
    }
    CPU_AND(&cores, &cores, &online);
    reservation.siblings = cpus_without(&cores, &reservation.cpus);
    reservation.others = cpus_without(&online, &cores);
    if (wanted && CPU_COUNT(&reservation.others) == 0)
        die("--cpus %s leaves no core for the rest of the machine", wanted);
    return reservation;
}

/* Before Linux 6.2, a change of cpuset makes a task forget the CPUs that it was pinned to. */
static bool remember_pinned_tasks(struct changes *changes)
{
    cpu_set_t online = cpus_read_list(HOST_CPUS "/online");
    task_list threads = tasks_list_threads();
    bool done = true;

    for (size_t i = 0; done && i < threads.count; i++) {
        const struct task *thread = &threads.items[i];
        char *subject = xasprintf("%d", thread->id);
        cpu_set_t allowed = task_allowed_cpus(subject), barred = cpus_without(&online, &allowed);

        free(subject);
        if (thread->is_bound || CPU_COUNT(&allowed) == 0 || CPU_COUNT(&barred) == 0)
            continue;

        char *list = cpus_format_list(&allowed);

        subject = xasprintf("%d %llu", thread->id, thread->start_tick);
        done = change_record(changes, UNDO_AFFINITY, subject, list);
        free(subject);
        free(list);
    }
    free(threads.items);
    return done;
}

static bool write_cpus(struct changes *changes, const char *path, const cpu_set_t *cpus)
{
    char *list = cpus_format_list(cpus);
    bool done = change_write(changes, path, list, NULL);

    free(list);
    return done;
}

static bool lists_cpuset(const char *path)
{
    char *controllers = host_read("%s", path);
    bool listed = controllers && strstr(controllers, "cpuset");

    free(controllers);
    return listed;
}

static bool make_v2_cpuset(struct changes *changes, const cpu_set_t *cpus)
{
    return (lists_cpuset(CGROUP_V2 "/cgroup.subtree_control") ||
            change_write(changes, CGROUP_V2 "/cgroup.subtree_control", "+cpuset", "-cpuset")) &&
           change_make_cpuset(changes, V2_RESERVED, "cgroup.procs") &&
           write_cpus(changes, V2_RESERVED "/cpuset.cpus", cpus);
}

/* Tasks that the command leaves behind move up before the slice goes, as they do from any cpuset.
 */
static bool make_slice(struct changes *changes, const cpu_set_t *cpus)
{
    char *list = cpus_format_list(cpus);
    bool made = change_record(changes, UNDO_SLICE, SYSTEMD_SLICE, "") &&
                change_record(changes, UNDO_CPUSET, V2_SLICE, "cgroup.procs") &&
                (changes->dry_run || systemd_start_slice(list) ||
                 change_fail(changes, "systemd did not make " SYSTEMD_SLICE));

    if (made)
        change_announce(changes, "have systemd make " SYSTEMD_SLICE " with CPUs %s", list);
    free(list);
    return made;
}

/* A partition takes its CPUs from all other cgroups by itself. Those of isolcpus= can only form one
 * of the kind that has no load balancing. */
static bool isolate_v2(struct changes *changes, const struct reservation *reservation)
{
    cpu_set_t isolated = cpus_read_list(HOST_CPUS "/isolated");
    const char *kind = cpus_overlap(&isolated, &reservation->cpus) ? "isolated" : "root";
    const char *partition = systemd_is_running() ? V2_SLICE "/cpuset.cpus.partition"
                                                 : V2_RESERVED "/cpuset.cpus.partition";

    if (!(systemd_is_running() ? make_slice : make_v2_cpuset)(changes, &reservation->cpus) ||
        !change_write(changes, partition, kind, "member"))
        return false;

    /* The write succeeds even if the kernel refuses the partition. */
    char *state = changes->dry_run ? NULL : host_read("%s", partition);

    if (state && strcmp(state, kind) != 0)
        change_fail(changes, "other tasks can still use the CPUs: the partition is %s", state);
    free(state);
    return true;
}

/* Takes the reserved cores from every version 1 cpuset below `parent`, children first as the kernel
 * demands. Gives false if some cpuset keeps any. */
static bool shrink_cpusets(struct changes *changes, const char *parent, const cpu_set_t *removed)
{
    host_paths files = host_glob("%s/*/cpuset.cpus", parent);
    bool done = true;

    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.items[i];
        char *directory = xasprintf("%.*s", (int)(strrchr(path, '/') - path), path);
        cpu_set_t old = cpus_read_list(path), kept = cpus_without(&old, removed);
        char *list = cpus_format_list(&kept);

        if (strcmp(directory, V1_RESERVED) != 0 && !CPU_EQUAL(&old, &kept))
            done &= shrink_cpusets(changes, directory, removed) &&
                    (*list ? change_set(changes, path, list)
                           : change_fail(changes, "%s has no other CPUs to use", directory));
        free(directory);
        free(list);
    }
    host_paths_free(&files);
    return done;
}

static bool make_v1_cpuset(struct changes *changes, const char *directory, const cpu_set_t *cpus)
{
    char *nodes = host_read(CGROUP_V1_CPUSETS "/cpuset.mems");
    char *cpus_path = xasprintf("%s/cpuset.cpus", directory);
    char *nodes_path = xasprintf("%s/cpuset.mems", directory);
    bool made = change_make_cpuset(changes, directory, "tasks") &&
                write_cpus(changes, cpus_path, cpus) &&
                change_write(changes, nodes_path, nodes ? nodes : "0", NULL);

    free(nodes);
    free(cpus_path);
    free(nodes_path);
    return made;
}

static bool isolate_v1(struct changes *changes, const struct reservation *reservation)
{
    cpu_set_t cores;

    CPU_OR(&cores, &reservation->cpus, &reservation->siblings);
    shrink_cpusets(changes, CGROUP_V1_CPUSETS, &cores);
    if (make_v1_cpuset(changes, V1_OTHERS, &reservation->others)) {
        change_announce(changes, "move the root cpuset's tasks to " V1_OTHERS);
        /* The second pass takes those that were forked during the first. */
        for (int pass = 0; pass < 2 && !changes->dry_run; pass++)
            cpuset_move_tasks(CGROUP_V1_CPUSETS "/tasks", V1_OTHERS "/tasks");
    }
    return make_v1_cpuset(changes, V1_RESERVED, &reservation->cpus);
}

static bool has_v1_cpusets(void)
{
    return host_exists(CGROUP_V1_CPUSETS "/cpuset.cpus");
}

void reservation_isolate(struct changes *changes, struct reservation *reservation)
{
    bool is_v2 = lists_cpuset(CGROUP_V2 "/cgroup.controllers");

    if (CPU_COUNT(&reservation->cpus) == 0)
        change_fail(changes, "this machine has no core to spare");
    else if (!is_v2 && !has_v1_cpusets())
        change_fail(changes, "no cpuset controller is mounted under " CGROUP_V2);
    else if (remember_pinned_tasks(changes) &&
             (is_v2 ? isolate_v2 : isolate_v1)(changes, reservation))
        reservation->task_file = !is_v2                 ? V1_RESERVED "/tasks"
                                 : systemd_is_running() ? V2_SLICE "/cgroup.procs"
                                                        : V2_RESERVED "/cgroup.procs";
}

/* An interrupt that loses its last CPU is given others, for good. */
static bool remember_interrupts(struct changes *changes, const cpu_set_t *leaving)
{
    host_paths paths = host_glob(KNOB_INTERRUPTS);
    bool done = true;

    for (size_t i = 0; done && i < paths.count; i++) {
        char *mask = host_read("%s", paths.items[i]);
        cpu_set_t targets;

        if (mask && cpus_parse_mask(mask, &targets) && cpus_overlap(&targets, leaving))
            done = change_remember(changes, paths.items[i]);
        free(mask);
    }
    host_paths_free(&paths);
    return done;
}

void reservation_take_siblings_offline(struct changes *changes, struct reservation *reservation)
{
    const cpu_set_t *siblings = &reservation->siblings;

    if (CPU_COUNT(siblings) == 0)
        return;
    if (!remember_interrupts(changes, siblings) ||
        (!reservation->task_file && !remember_pinned_tasks(changes)))
        return;
    /* A version 1 cpuset would lose an offline CPU for good, and with its last one its tasks. */
    if (has_v1_cpusets() && !shrink_cpusets(changes, CGROUP_V1_CPUSETS, siblings))
        return;
    CPUS_FOR_EACH(cpu, siblings) {
        char *path = xasprintf(HOST_CPUS "/cpu%d/online", cpu);

        change_set(changes, path, "0");
        free(path);
    }
}
