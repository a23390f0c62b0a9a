#include "compare/plan.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/capture.h"
#include "base/fingerprint.h"
#include "base/macros.h"
#include "base/nameless_file.h"
#include "native/parameters.h"

void plan_set_samples(struct plan *plan, size_t chosen, size_t first, size_t most, size_t intervals)
{
    plan->first_samples = chosen ?: MIN(first, most);
    plan->most_samples = chosen ?: most;
    plan->criteria.chances =
        MAX(intervals, 1) * stats_count_looks(plan->first_samples, plan->most_samples);
}

void plan_check_exact_events(const struct plan *plan)
{
    const exact_events *events = &plan->exact.events;

    for (size_t i = 0; i < events->count; i++) {
        const char *name = events->items[i].name;

        if (!events->items[i].supported)
            die("'%s' has no exact count; 'steady compare --native' measures it", name);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(events->items[earlier].name, name) == 0)
                die("the event '%s' is listed twice", name);
    }
}

/* A function, or some of the programs, have no elapsed time of their own. */
static void add_modelled_time(struct exact_options *exact)
{
    bool can_be_elapsed =
        exact->clock != CLOCK_BY_INSTRUCTIONS && !exact->only && !exact->probes.function;

    exact_events_add(&exact->events, can_be_elapsed ? "duration_time" : "cycles");
    exact->clock = can_be_elapsed ? CLOCK_BY_CYCLES : exact->clock;
}

void plan_choose_exact_events(struct plan *plan)
{
    exact_events *events = &plan->exact.events;

    plan->criteria.hears_time = !events->count || plan->has_harness;
    if (!events->count) {
        exact_events_add(events, "instructions");
        if (!plan->has_harness)
            add_modelled_time(&plan->exact);
    }
    for (size_t i = 0; i < events->count; i++)
        VECTOR_PUSH(&plan->criteria.events, xstrdup(events->items[i].name));
}

bool plan_judges(const struct plan *plan, const char *event)
{
    for (size_t i = 0; i < plan->criteria.events.count; i++)
        if (strcmp(plan->criteria.events.items[i], event) == 0)
            return true;
    return false;
}

static char *with_seed(const char *text, uint64_t seed)
{
    char *number = xasprintf("%" PRIu64, seed);
    parameter_list parameters = {0};

    parameters_add_list(&parameters, "seed", number);

    char *replaced = parameters_substitute(&parameters, 0, text);

    parameters_free(&parameters);
    free(number);
    return replaced;
}

struct command_line plan_seeded_command(const struct plan *plan, enum side side, uint64_t seed)
{
    const char *typed = plan->sides[side].command;
    char *text = plan->sides[side].build ? with_seed(typed, seed) : xstrdup(typed);
    struct command_line command = command_line_from_string(text, plan->shell);

    free(text);
    return command;
}

struct command_line plan_command(const struct plan *plan, enum side side, uint64_t seed)
{
    struct command_line command = plan_seeded_command(plan, side, seed);

    free(command.text);
    command.text = xstrdup(plan->sides[side].command);
    return command;
}

char *plan_input_path(const struct plan *plan)
{
    const char *name = plan->input ?: "/dev/null";

    return *name == '/' ? xstrdup(name) : xasprintf("%s/%s", plan->directory ?: ".", name);
}

void plan_describe_inputs(const struct plan *plan, enum side side, result_facts *inputs)
{
    char *path = plan_input_path(plan);
    uint64_t contents = 0;

    if (fingerprint_file(path, &contents))
        result_set_fingerprint(inputs, "input", contents);
    if (plan->sides[side].prepare)
        result_set_fingerprint(inputs, "prepare",
                               fingerprint_add_text(0, plan->sides[side].prepare));
    free(path);
}

static bool run_hook(const struct plan *plan, const char *role, const char *text,
                     struct comparison *comparison)
{
    int capture = nameless_file_open("a hook's output");
    int status =
        command_line_run_hook(text, plan->directory, plan->shows_output ? STDERR_FILENO : capture);
    struct captured log = capture_close(capture);

    if (status) {
        char *output = capture_last_lines(&log);

        comparison_fail(comparison, "the %s command failed with status %d: %s%s", role, status,
                        text, output);
        free(output);
    }
    free(log.tail);
    return status == 0;
}

bool plan_get_ready(const struct plan *plan, enum side side, uint64_t seed, struct last_build *last,
                    struct comparison *comparison)
{
    const struct side_plan *own = &plan->sides[side];

    if (plan->workspace)
        workspace_place(plan->workspace, side);
    if (own->build &&
        !(last->command && last->seed == seed && (!plan->workspace || last->side == side) &&
          strcmp(last->command, own->build) == 0)) {
        char *text = with_seed(own->build, seed);
        bool built = run_hook(plan, "build", text, comparison);

        free(text);
        if (!built)
            return false;
        *last = (struct last_build){own->build, seed, side};
    }
    return !own->prepare || run_hook(plan, "prepare", own->prepare, comparison);
}
