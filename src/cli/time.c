/* `steady time`: turns the options into benchmarks, runs them, and writes what was asked for. */
#include <stdlib.h>
#include <string.h>

#include "base/interrupt.h"
#include "base/output_file.h"
#include "cli/cli.h"
#include "cli/time_options.h"
#include "result/result_file.h"

/* One command with one combination of the parameters' values. */
struct benchmark_slot {
    size_t index, count; /* among all benchmarks, where --reference comes first */
    size_t combination;
    const parameter_list *parameters;
};

/* The value of an option that is given once, or once for each command; allocated, or null. */
static char *value_for(const struct benchmark_slot *place, const char *option,
                       const text_list *values)
{
    if (values->count > 1 && values->count != place->count)
        die("%s is given %zu times; give it once, or once for each of the %zu commands", option,
            values->count, place->count);
    if (values->count == 0)
        return NULL;
    return parameters_substitute(place->parameters, place->combination,
                                 values->items[values->count > 1 ? place->index : 0]);
}

static struct command_line command_from_words(const struct time_options *options,
                                              const struct benchmark_slot *place)
{
    VECTOR(char *) words = {0};

    CHECK(options->words, "there is no command after '--'");
    for (char **word = options->words; *word; word++)
        VECTOR_PUSH(&words, parameters_substitute(place->parameters, place->combination, *word));
    VECTOR_PUSH(&words, NULL);

    struct command_line substituted = {.argv = words.items};
    struct command_line command = cli_command_from_words(words.items, options->shell);

    command_line_free(&substituted);
    return command;
}

/* Under hyperfine's shell an empty command times the shell itself, and a missing program is a
 * status that -i ignores. */
static bool needs_shell(const struct time_options *options, const struct benchmark_slot *place,
                        const char *template)
{
    char *text = parameters_substitute(place->parameters, place->combination, template);
    struct command_line command = command_line_from_string(*text ? text : ":", NULL);
    char *program = path_search(command.argv[0]);
    bool is_needed =
        command.uses_shell || (!program && options->plan.ignored_statuses[EXIT_NOT_FOUND]);

    command_line_free(&command);
    free(program);
    free(text);
    return is_needed;
}

static struct command_line command_from_text(const struct time_options *options,
                                             const struct benchmark_slot *place,
                                             const char *template)
{
    char *text = parameters_substitute(place->parameters, place->combination, template);
    struct command_line command = command_line_from_string(*text ? text : ":", options->shell);

    if (!*text)
        *command.text = '\0';
    free(text);
    return command;
}

static void set_hooks(struct benchmark *benchmark, const struct time_options *options,
                      const struct benchmark_slot *place)
{
    const char *shell =
        options->shell && strcmp(options->shell, "none") != 0 ? options->shell : "default";

    for (int hook = 0; hook < HOOK_COUNT; hook++) {
        char *text = value_for(place, hook_options[hook], &options->hooks[hook]);

        if (text && text[strspn(text, " \t\n")])
            benchmark->hooks[hook] = command_line_from_string(text, shell);
        free(text);
    }
}

/* Takes `where`. */
static void set_output(struct native_settings *settings, char *where)
{
    static const char *const names[] = {"null", "pipe", "inherit"};

    settings->output_path = where;
    while (where && settings->output < NATIVE_OUTPUT_FILE &&
           strcmp(where, names[settings->output]) != 0)
        settings->output++;
}

/* Without parameters, names go to the first commands. With them, one name can serve for all. */
static void set_name(struct result *result, const struct time_options *options,
                     const struct benchmark_slot *place)
{
    size_t skipped = options->reference != NULL, index = place->index - skipped;
    const char *name = options->reference_name;

    if (options->names.count > place->count - skipped)
        die("there are more names (-n) than commands");
    if (place->index >= skipped) {
        index = options->names.count == 1 && options->parameters.count ? 0 : index;
        name = index < options->names.count ? options->names.items[index] : NULL;
    }
    if (name) {
        free(result->command);
        result->command = parameters_substitute(place->parameters, place->combination, name);
    }
}

/* A null `text` stands for the words after "--". */
static void set_up(struct benchmark *benchmark, const struct time_options *options,
                   const struct benchmark_slot *place, const char *text)
{
    benchmark->command =
        text ? command_from_text(options, place, text) : command_from_words(options, place);
    benchmark->settings = options->settings;
    set_output(&benchmark->settings, value_for(place, "--output", &options->outputs));
    set_hooks(benchmark, options, place);
    for (size_t i = 0; i < options->variables.count; i++)
        VECTOR_PUSH(&benchmark->settings.variables,
                    parameters_substitute(place->parameters, place->combination,
                                          options->variables.items[i]));
    benchmark->subject =
        native_subject_create(&benchmark->settings, &benchmark->command, &benchmark->result);
    set_name(&benchmark->result, options, place);
    for (size_t i = 0; i < place->parameters->count; i++) {
        char *name = xasprintf(PARAMETER_PREFIX "%s", place->parameters->items[i].name);

        result_set_fact(&benchmark->result.settings, name,
                        parameters_value(place->parameters, place->combination, i));
        free(name);
    }
}

struct time_session {
    const struct time_options *options;
    size_t count;
    struct benchmark *benchmarks;
    struct output_file **saves;   /* for each benchmark, or null */
    struct output_file **exports; /* for each export */
};

static void open_save(struct time_session *session, const struct time_options *options,
                      const struct benchmark_slot *place)
{
    char *path = value_for(place, "--save", &options->saves);

    for (size_t i = 0; path && i < place->index; i++)
        if (session->saves[i] && strcmp(session->saves[i]->path, path) == 0)
            die("a saved result holds one command; give --save once for each, or put a {VAR} in "
                "'%s'",
                path);
    session->saves[place->index] = path ? output_file_open(path) : NULL;
    free(path);
}

/* Gives the benchmark's text, or null for the words after "--". */
static const char *locate(const struct time_options *options, struct benchmark_slot *place)
{
    static const parameter_list none;
    size_t templates = options->commands.count + (options->words != NULL);
    size_t skipped = options->reference != NULL;

    place->parameters = place->index < skipped ? &none : &options->parameters;
    if (place->index < skipped)
        return options->reference;

    size_t which = (place->index - skipped) % templates;

    place->combination = (place->index - skipped) / templates;
    return which < options->commands.count ? options->commands.items[which] : NULL;
}

static struct time_session create_session(struct time_options *options)
{
    size_t templates = options->commands.count + (options->words != NULL);
    size_t skipped = options->reference != NULL;
    size_t count = skipped + templates * parameters_combinations(&options->parameters);
    struct time_session session = {
        .options = options,
        .count = count,
        .benchmarks = xcalloc(count, sizeof *session.benchmarks),
        .saves = xcalloc(count, sizeof *session.saves),
        .exports = xcalloc(options->exports.count + 1, sizeof *session.exports),
    };

    /* If only some had a shell, its start would count as a difference. */
    for (size_t i = 0; !options->shell && i < count; i++) {
        struct benchmark_slot place = {.index = i, .count = count};
        const char *text = locate(options, &place);

        if (text && needs_shell(options, &place, text))
            options->shell = "default";
    }
    for (size_t i = 0; i < count; i++) {
        struct benchmark_slot place = {.index = i, .count = count};
        const char *text = locate(options, &place);

        set_up(&session.benchmarks[i], options, &place, text);
        open_save(&session, options, &place);
        if (session.benchmarks[i].settings.output == NATIVE_OUTPUT_INHERIT)
            options->plan.shows_progress = false;
    }
    for (size_t i = 0; i < options->exports.count; i++)
        session.exports[i] = output_file_open(options->exports.items[i].path);
    return session;
}

/* Its list of results is allocated. */
static struct time_report report_so_far(const struct time_session *session)
{
    const struct time_options *options = session->options;
    struct time_report report = options->report;

    report.results = xcalloc(session->count, sizeof *report.results);
    report.has_reference = options->reference && session->benchmarks[0].result.runs.count;
    for (size_t i = 0; i < session->count; i++)
        if (session->benchmarks[i].result.runs.count)
            report.results[report.count++] = &session->benchmarks[i].result;
    return report;
}

static void save_unfinished(struct result *result, const char *path)
{
    struct output_file *file = output_file_open(path);
    size_t caveats = result->caveats.count;

    result_add_caveat(result, CAVEAT_INCOMPLETE, "it was killed, so these are the runs so far");
    result_write(result, file->stream);
    output_file_commit(file);
    free(result->caveats.items[caveats].kind);
    free(result->caveats.items[caveats].text);
    result->caveats.count = caveats;
}

/* A CI job's time limit ends it with SIGKILL. Only a file can be written more than once. */
static void save_so_far(void *context)
{
    const struct time_session *session = context;
    struct time_report report = report_so_far(session);

    for (size_t i = 0; i < session->count; i++)
        if (session->saves[i] && session->saves[i]->final_path &&
            session->benchmarks[i].result.runs.count)
            save_unfinished(&session->benchmarks[i].result, session->saves[i]->path);
    for (size_t i = 0; report.count && i < session->options->exports.count; i++) {
        if (!session->exports[i]->final_path)
            continue;

        struct output_file *file = output_file_open(session->exports[i]->path);

        session->options->exports.items[i].write(file->stream, &report);
        output_file_commit(file);
    }
    free(report.results);
}

/* Files come first: they must not be lost to a closed pipe on standard output. */
static void write_reports(const struct time_session *session, const struct time_options *options)
{
    struct time_report report = report_so_far(session);

    for (size_t i = 0; i < session->count; i++) {
        const struct result *result = &session->benchmarks[i].result;

        if (result->runs.count && session->saves[i]) {
            result_write(result, session->saves[i]->stream);
            output_file_commit(session->saves[i]);
        } else if (session->saves[i]) {
            output_file_discard(session->saves[i]);
        }
    }
    for (size_t i = 0; i < options->exports.count; i++) {
        if (report.count) {
            options->exports.items[i].write(session->exports[i]->stream, &report);
            output_file_commit(session->exports[i]);
        } else {
            output_file_discard(session->exports[i]);
        }
    }
    if (options->silent)
        time_write_caveats(stderr, &report);
    else
        time_write_text(stdout, &report);
    free(report.results);
    if (fflush(stdout) != 0)
        die_errno("cannot write the report");
}

static void free_session(struct time_session *session)
{
    for (size_t i = 0; i < session->count; i++) {
        struct benchmark *benchmark = &session->benchmarks[i];

        native_subject_free(benchmark->subject);
        result_free(&benchmark->result);
        command_line_free(&benchmark->command);
        for (int hook = 0; hook < HOOK_COUNT; hook++)
            command_line_free(&benchmark->hooks[hook]);
        free((char *)benchmark->settings.output_path);
        for (size_t j = 0; j < benchmark->settings.variables.count; j++)
            free((char *)benchmark->settings.variables.items[j]);
        free(benchmark->settings.variables.items);
    }
    free(session->benchmarks);
    free(session->saves);
    free(session->exports);
}

int time_main(int argc, char **argv)
{
    struct time_options options = time_options_read(argc, argv);

    interrupt_catch();

    struct time_session session = create_session(&options);

    options.plan.save = save_so_far;
    options.plan.context = &session;

    int status = timing_run(&options.plan, session.benchmarks, session.count);

    write_reports(&session, &options);
    interrupt_reraise();
    free_session(&session);
    time_options_free(&options);
    return status;
}
