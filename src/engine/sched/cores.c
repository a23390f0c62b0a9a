#include "engine/sched/cores.h"

#include "base/random.h"
#include "engine/machine/model.h"
#include "engine/machine/settings.h"
#include "engine/memory/shared.h"

enum {
    SCHEDULE_STREAM = 102
};

RUN_SHARED struct core cores[ENGINE_MAX_CORES];
RUN_SHARED struct core *busy_cores[ENGINE_MAX_CORES];
RUN_SHARED uint32_t busy_core_count;
RUN_SHARED uint64_t cores_dismissals;

static RUN_SHARED struct list run_queue;
static RUN_SHARED uint32_t queue_length;
static RUN_SHARED struct random choices;

void cores_init(void)
{
    choices = random_from_seed(settings->seed, SCHEDULE_STREAM);
}

uint64_t cores_draw(uint64_t limit)
{
    return random_below(&choices, limit);
}

uint32_t cores_queue_length(void)
{
    return queue_length;
}

bool core_suits(const struct core *core, const struct thread *thread)
{
    size_t number = core - cores;

    return schedule_of(thread)->affinity[number / 64] >> number % 64 & 1;
}

void core_start_slice(struct core *core)
{
    core->slice_end_ticks = core->ticks + MODEL_SLICE_TICKS + cores_draw(MODEL_SLICE_SPREAD_TICKS);
}

void core_charge(struct core *core, uint64_t user_ticks, uint64_t system_ticks)
{
    schedule_of(core->thread)->user_ticks += user_ticks;
    schedule_of(core->thread)->system_ticks += system_ticks;
    core->user_ticks += user_ticks;
    core->system_ticks += system_ticks;
    core->ticks += user_ticks + system_ticks;
}

static void occupy(struct core *core, struct thread *thread)
{
    struct schedule *schedule = schedule_of(thread);

    busy_cores[busy_core_count++] = schedule->core = core;
    core->thread = thread;
    core->due_ticks = core->ticks = MAX(MAX(core->ticks, schedule->ready_ticks), clock_ticks());
    core_start_slice(core);
}

/* A thread goes back to the core that it had, as Linux's do. */
static struct core *find_core(const struct thread *thread, bool must_be_idle)
{
    struct core *last = &cores[schedule_of(thread)->last_core];

    if (must_be_idle && busy_core_count == settings->cores)
        return NULL;
    if (!(must_be_idle && last->thread) && core_suits(last, thread))
        return last;
    for (struct core *core = cores; core < cores + settings->cores; core++)
        if (!(must_be_idle && core->thread) && core_suits(core, thread))
            return core;
    return NULL;
}

void cores_admit(struct thread *thread, bool jumps_queue)
{
    struct core *core = find_core(thread, true);

    if (core) {
        occupy(core, thread);
        return;
    }
    list_insert(&run_queue, jumps_queue ? run_queue.first : NULL,
                &schedule_of(thread)->in_run_queue);
    queue_length++;
    if (jumps_queue)
        find_core(thread, false)->slice_end_ticks = 0;
}

static void leave_queue(struct thread *thread)
{
    list_remove(&schedule_of(thread)->in_run_queue);
    queue_length--;
}

/* A thread that a core ahead of this one has just put back is not ready yet. */
static struct thread *first_for(const struct core *core, uint64_t latest_ready_ticks)
{
    LIST_FOR_EACH(struct schedule, schedule, &run_queue, in_run_queue)
        if (schedule->ready_ticks <= latest_ready_ticks &&
            core_suits(core, (struct thread *)schedule))
            return (struct thread *)schedule;
    return NULL;
}

bool core_is_wanted(const struct core *core)
{
    return first_for(core, core->ticks + MODEL_WAKE_TICKS);
}

void cores_dismiss(struct thread *thread)
{
    struct core *core = schedule_of(thread)->core, **place = busy_cores;

    if (!core) {
        leave_queue(thread);
        return;
    }
    while (*place != core)
        place++;
    *place = busy_cores[--busy_core_count];
    schedule_of(thread)->ready_ticks = core->ticks;
    schedule_of(thread)->core = NULL;
    core->thread = NULL;
    core->nudged_ticks = 0;
    cores_dismissals++;

    struct thread *next =
        first_for(core, core->ticks + MODEL_WAKE_TICKS) ?: first_for(core, UINT64_MAX);

    if (next) {
        leave_queue(next);
        occupy(core, next);
    }
}

void cores_reconsider(struct thread *thread)
{
    if (schedule_of(thread)->in_run_queue.list) {
        leave_queue(thread);
        cores_admit(thread, false);
    }
}
