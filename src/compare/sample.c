#include "compare/sample.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/fingerprint.h"
#include "base/path.h"
#include "compare/output_print.h"
#include "exact/probe_link.h"
#include "exact/profile.h"
#include "symbols/code_print.h"

enum {
    STORED_FUNCTIONS = 100,
    SMALLEST_STORED_PART = 10000,
    SUITE_FUNCTIONS = 1000,
};

static void halve_speed(struct engine_settings *settings, void *sample)
{
    (void)sample;
    settings->half_speed = true;
}

/* Instructions come first, and are always there: they tell which code ran. */
static exact_events choose_profiled(const exact_events *judged)
{
    exact_events profiled = {0};

    VECTOR_PUSH(&profiled, (struct exact_event){.name = "instructions",
                                                .supported = true,
                                                .counter = COUNTER_INSTRUCTIONS});
    for (size_t i = 0; i < judged->count; i++)
        if (exact_profile_takes(&judged->items[i]) &&
            strcmp(judged->items[i].name, "instructions") != 0)
            VECTOR_PUSH(&profiled, judged->items[i]);
    return profiled;
}

/* Its trial has a clock that gains twice as much, where that of a plain command has half speed. */
static void run_as_harness(struct sample *sample, struct exact_job *job)
{
    const struct harness_programs *programs = &sample->rows->programs[sample->side];

    sample->script = harness_script_create(programs, NULL, sample->command.text);
    sample->script.clock_gain *= sample->kind == SAMPLE_TRIAL ? 2 : 1;
    harness_script_to_job(&sample->script, job);
    job->adjust = NULL;
    if (!programs->harness->read)
        return;
    job->options.events = sample->profiled = choose_profiled(&(exact_events){0});
    job->times_short_loops = true;
    job->has_mark_file = job->forecasts_marks =
        programs->harness->times_twice && !sample->plan->harness_clock;
    job->options.clock = sample->kind == SAMPLE_FORECAST
                             ? CLOCK_BY_CYCLES
                             : sample->plan->harness_clock ?: CLOCK_BY_INSTRUCTIONS;
}

/* Its tables then give inlined code to the function that it is in, and the other side's must too.
 */
static bool lacks_inlined(const struct measurement *stored)
{
    return stored->costs.count && !stored->costs.items[0].has_calls;
}

void sample_start(struct sample *sample, struct exact_input *input)
{
    const struct plan *plan = sample->plan;

    sample->command = plan_command(plan, sample->side, sample->seed);
    sample->output.is_shown = sample->errors.is_shown = plan->shows_output;
    if (sample->rows) {
        sample->output.is_whole = true;
        sample->output.is_shown &= !sample->rows->programs[sample->side].harness->report_files;
    }
    drain_start(&sample->output_drain, capture_read, &sample->output);
    drain_start(&sample->error_drain, capture_read, &sample->errors);

    struct exact_job job = {
        .options = plan->exact,
        .command = &sample->command,
        .directory = plan->directory,
        .input = input,
        .output_fd = sample->output_drain.fd,
        .error_fd = sample->error_drain.fd,
        .adjust = sample->kind == SAMPLE_TRIAL ? halve_speed : NULL,
        .context = sample,
    };

    job.options.seed = sample->seed;
    if (sample->kind == SAMPLE_PROFILE) {
        job.options.events = sample->profiled = choose_profiled(&plan->exact.events);
        job.profile = PROFILE_CALLS;
        job.hides_inlined =
            !sample->is_for_storage && lacks_inlined(&sample->comparison->sides[SIDE_A]);
        job.lists_instructions =
            sample->annotation.has_page || annotation_is_wished(&sample->annotation.wishes);
    }
    if (job.profile || (sample->kind == SAMPLE_COUNTS && sample->seed == plan->exact.seed))
        sample->files = files_read_watch(&job);
    if (sample->rows)
        run_as_harness(sample, &job);
    exact_start(&job);
}

/* What the command said last, and what steady has to add; each line after a newline. */
static char *last_words(const struct sample *sample, const struct exact_run *run)
{
    bool speaks_on_output =
        sample->rows && !sample->errors.length && !sample->script.programs->harness->report_files;
    char *output = capture_last_lines(sample->errors.is_shown ? NULL
                                      : speaks_on_output      ? &sample->output
                                                              : &sample->errors);
    char *notes = exact_notes(run, "");

    if (!notes)
        return output;

    char *both = xasprintf("%s\n%.*s", output, (int)strlen(notes) - 1, notes);

    free(output);
    free(notes);
    return both;
}

static char *describe_failure(const struct sample *sample, const struct exact_run *run)
{
    const char *who = sample->comparison->name ? "the command" : sample->side ? "B" : "A";
    const char *message = run->record->outcome.message;
    char *output = last_words(sample, run);
    int length = (int)strnlen(message, sizeof run->record->outcome.message);

    length -= length && message[length - 1] == '\n';

    char *text = exact_finished(run)
                     ? xasprintf("%s failed with status %d at seed %" PRIu64 ": %s%s", who,
                                 exact_exit_status(run), sample->seed, sample->command.text, output)
                     : xasprintf("%s did not finish at seed %" PRIu64 ": %s\n%.*s%s", who,
                                 sample->seed, sample->command.text, length, message, output);

    free(output);
    return text;
}

/* A run that reaches back into the working tree, or never into the copy, measures one build twice.
 */
static void check_tree(const struct workspace *workspace, const struct files_read *files,
                       bool uses_copy, struct result *result)
{
    for (size_t i = 0; i < files->files.count; i++) {
        const struct file_read *file = &files->files.items[i];

        if (file->was_read && path_within(file->path, workspace->tree)) {
            uses_copy = true;
        } else if (file->was_read && path_within(file->path, workspace->root)) {
            result_add_caveat(result, CAVEAT_OUTSIDE_TREE,
                              "it read '%s' in the working tree, not in the revision's copy; name "
                              "it by a relative path",
                              file->path);
            return;
        }
    }
    if (!uses_copy)
        result_add_caveat(result, CAVEAT_OUTSIDE_TREE,
                          "it ran and read no file of the project, so it measures an installed "
                          "program and not the revision; name the build by a relative path");
}

static void keep_entries(struct measurement *side, const struct exact_run *run)
{
    const struct engine_outcome *outcome = &run->record->outcome;
    uint64_t entries = outcome->function_entries;

    if (outcome->function_was_inlined) /* which is counted all the same */
        return;
    for (uint32_t i = 0; !entries && i < outcome->region_count; i++)
        if (strcmp(outcome->regions[i].name, run->record->settings.probes.region) == 0)
            entries = outcome->regions[i].entries;
    side->least_entries = side->most_entries ? MIN(side->least_entries, entries) : entries;
    side->most_entries = MAX(side->most_entries, entries);
}

static void keep_counts(const struct sample *sample, const struct exact_run *run)
{
    struct measurement *side = &sample->comparison->sides[sample->side];
    const struct plan *plan = sample->plan;
    struct exact_job as_typed = run->job;

    as_typed.command = &sample->command;
    if (!side->result.command) {
        side->result = exact_result_create(&as_typed);
        metrics_declare(&plan->metrics, &plan->higher_is_better, &side->result);
        exact_result_describe_inputs(&side->result, &as_typed);
        if (sample->comparison->name)
            plan_describe_inputs(plan, sample->side, &side->result.inputs);
    }
    exact_result_add(&side->result, run);
    keep_entries(side, run);
    if (sample->files)
        files_read_describe(sample->files, &side->result.inputs);
    if (sample->files && plan->workspace)
        check_tree(plan->workspace, sample->files, sample->rows && sample->script.programs->store,
                   &side->result);
}

static uint64_t print_facts(const result_facts *facts)
{
    uint64_t sum = 0;

    for (const struct result_fact *fact = facts->items; fact < facts->items + facts->count; fact++)
        if (fnmatch("@(program|arguments|compiler|file:*)", fact->name, FNM_EXTMATCH) != 0)
            sum += fingerprint_add_text(fingerprint_add_text(0, fact->name), fact->value);
    return sum;
}

/* The project's programs count by what ran in them, and all else by what the run saw of it. */
static struct run_print print_run(const struct sample *sample, const struct exact_run *run,
                                  const struct profile *profile)
{
    const struct result *result = &sample->comparison->sides[sample->side].result;
    const struct code_objects *code = &run->link->code;
    struct code_print print = {print_facts(&result->settings) + print_facts(&result->inputs), 0};
    struct run_print printed = {.seed = sample->seed};
    uint64_t surroundings = sample->files->seen_elsewhere;

    for (char **word = sample->command.argv + 1; *word; word++)
        surroundings = fingerprint_add_text(surroundings, *word);
    for (size_t i = 0; i < sample->files->files.count; i++) {
        const struct file_read *file = &sample->files->files.items[i];
        bool is_program = false;
        uint64_t mapped = 0;

        for (uint32_t object = 0; file->was_mapped && object < code->objects.count; object++) {
            if (!code->objects.items[object].symbols || files_read_is_system(file->path) ||
                strcmp(code->objects.items[object].path, file->name) != 0)
                continue;
            if (file->was_changed || !code_print_add(&print, code, object))
                return printed;
            is_program = true;
        }
        if (is_program)
            continue;
        if (file->was_mapped && !files_read_fingerprint_whole(file->path, &mapped))
            return printed;
        print.contents += file->seen + mapped;
    }
    for (size_t i = 0; i < profile->functions.count; i++)
        if (fnmatch("ld-*.so*", basename(profile->functions.items[i].object), 0) == 0)
            printed.loader_instructions += profile->functions.items[i].self[0];
    printed.contents = print.contents + surroundings;
    printed.places = print.places;
    return printed;
}

static bool is_one_build(const struct comparison *comparison)
{
    const char *a = result_find_fact(&comparison->sides[SIDE_A].result.inputs, "program");
    const char *b = result_find_fact(&comparison->sides[SIDE_B].result.inputs, "program");

    return !comparison->name && a && b && strcmp(a, b) == 0;
}

/* The profile is a second run of its seed, and so a test that counts repeat. */
static void keep_costs(const struct sample *sample, const struct profile *profile)
{
    struct measurement *side = &sample->comparison->sides[sample->side];
    const struct result_run *first =
        &side->result.runs.items[sample->seed - sample->plan->exact.seed];
    const char **names = costs_name_functions(profile, is_one_build(sample->comparison));
    size_t most = sample->is_for_storage     ? STORED_FUNCTIONS
                  : sample->comparison->name ? SUITE_FUNCTIONS
                                             : SIZE_MAX;

    for (size_t i = 0; i < sample->profiled.count; i++) {
        int event = result_find_event(&side->result, sample->profiled.items[i].name);
        uint64_t total = profile_total(profile, i);
        struct cost_limits limits = {most,
                                     sample->is_for_storage ? total / SMALLEST_STORED_PART : 0};

        if (event < 0 || profile->result.runs.items[0].values[i].state != VALUE_COUNTED)
            continue;
        VECTOR_PUSH(&side->costs, costs_from_profile(profile, names, i, limits));
        if (exact_profile_adds_up(&sample->profiled.items[i]) &&
            total != first->values[event].count)
            result_add_caveat(&side->result, CAVEAT_UNREPEATED,
                              "a second run of one seed gave another count, so something changes "
                              "between runs; 'steady verify' names it");
    }
    free(names);
}

/* A suite's profiles are too large to keep, so they go as soon as both sides have one. */
static void use_profiles(const struct sample *sample)
{
    struct comparison *comparison = sample->comparison;
    struct measurement *sides = comparison->sides;
    bool awaits_a = sample->plan->sides[SIDE_A].command && !comparison->earlier_failure &&
                    !sides[SIDE_A].profile;

    if (awaits_a || !sides[SIDE_B].profile) {
        annotate_keep_sources(sides[sample->side].profile);
        return;
    }
    annotate_comparison(comparison, &sample->annotation, is_one_build(comparison));
    for (enum side side = SIDE_A; side < SIDES && !sample->keeps_profile; side++) {
        profile_free(sides[side].profile);
        sides[side].profile = NULL;
    }
}

static void keep_profile(const struct sample *sample, const struct exact_run *run)
{
    struct measurement *side = &sample->comparison->sides[sample->side];

    side->profile = exact_profile(run, sample->annotation.wishes.source != NULL);
    keep_costs(sample, side->profile);
    files_read_finish(sample->files);
    /* A profile of a part does not tell what ran outside it. */
    if (!side->most_entries && !run->job.options.probes.function && !run->job.options.only)
        side->code = print_run(sample, run, side->profile);
    use_profiles(sample);
}

static uint64_t first_count(const struct exact_run *run)
{
    struct result trial = exact_result_create(&run->job);
    uint64_t count = exact_result_add(&trial, run)->values[0].count;

    result_free(&trial);
    return count;
}

/* One that reports nothing has mostly said why. */
static char *keep_rows(const struct sample *sample, const struct exact_run *run)
{
    char *problem = harness_rows_add_run(
        sample->rows,
        &(struct harness_sample){sample->plan, sample->side, sample->kind == SAMPLE_TRIAL,
                                 &sample->script, run, &sample->output});

    if (!problem || sample->rows->has_reported)
        return problem;

    char *output = last_words(sample, run), *both = xasprintf("%s%s", problem, output);

    free(problem);
    free(output);
    return both;
}

static void release(struct sample *sample, struct exact_run *run)
{
    exact_run_free(run);
    files_read_free(sample->files);
    command_line_free(&sample->command);
    command_line_free(&sample->script.command);
    free(sample->profiled.items);
    free(sample->output.tail);
    free(sample->errors.tail);
}

void sample_discard(struct sample *sample, struct exact_run *run)
{
    drain_finish(&sample->output_drain);
    drain_finish(&sample->error_drain);
    release(sample, run);
}

char *sample_finish(struct sample *sample, struct exact_run *run, uint64_t *trial_count)
{
    struct measurement *side = &sample->comparison->sides[sample->side];
    bool succeeded = exact_finished(run) && exact_exit_status(run) == 0;
    char *failure = NULL;

    if (succeeded && sample->kind == SAMPLE_TRIAL)
        *trial_count = first_count(run);
    else if (succeeded && sample->kind != SAMPLE_FORECAST)
        (sample->kind == SAMPLE_COUNTS ? keep_counts : keep_profile)(sample, run);
    drain_finish(&sample->output_drain);
    drain_finish(&sample->error_drain);
    if (!succeeded)
        failure = describe_failure(sample, run);
    else if (sample->rows)
        failure = keep_rows(sample, run);
    else if (sample->kind != SAMPLE_PROFILE)
        failure = metrics_take(&sample->plan->metrics, &sample->output, &sample->errors,
                               sample->kind == SAMPLE_COUNTS ? &side->result : NULL);
    if (!sample->rows && sample->kind == SAMPLE_COUNTS && sample->seed == sample->plan->exact.seed)
        sample->printed_by =
            harness_of_output(sample->output.tail) ?: harness_of_output(sample->errors.tail);
    if (!failure && !sample->rows && sample->kind != SAMPLE_PROFILE)
        output_print_add(&side->output, &sample->output);
    release(sample, run);
    if (sample->kind != SAMPLE_TRIAL)
        return failure;
    free(failure);
    return NULL;
}
