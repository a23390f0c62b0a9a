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
static struct command_line command_from_text(const struct time_options *options,
                                             const struct benchmark_slot *place,
                                             const char *template)
{
    char *text = parameters_substitute(place->parameters, place->combination, template);
    struct command_line command = command_line_from_string(*text ? text : ":", options->shell);
    char *program = path_search(command.argv[0]);

    if (!program && !options->shell && options->plan.ignored_statuses[EXIT_NOT_FOUND]) {
        command_line_free(&command);
        command = command_line_from_string(text, "default");
    }
    if (!*text)
        *command.text = '\0';
    free(program);
    free(text);
    return command;
}

static void set_hooks(struct benchmark *benchmark, const struct time_options *options,
                      const struct benchmark_slot *place)
{
    for (int hook = 0; hook < HOOK_COUNT; hook++) {
        char *text = value_for(place, hook_options[hook], &options->hooks[hook]);

        if (text && text[strspn(text, " \t\n")])
            benchmark->hooks[hook] =
                command_line_from_string(text, options->shell ? options->shell : "default");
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

static struct time_session create_session(struct time_options *options)
{
    size_t templates = options->commands.count + (options->words != NULL);
    size_t skipped = options->reference != NULL;
    size_t count = skipped + templates * parameters_combinations(&options->parameters);
    struct time_session session = {
        .count = count,
        .benchmarks = xcalloc(count, sizeof *session.benchmarks),
        .saves = xcalloc(count, sizeof *session.saves),
        .exports = xcalloc(options->exports.count + 1, sizeof *session.exports),
    };

    for (size_t i = 0; i < count; i++) {
        struct benchmark_slot place = {i, count, 0, &(parameter_list){0}};
        const char *text = options->reference;

        if (i >= skipped) {
            size_t template = (i - skipped) % templates;

            place =
                (struct benchmark_slot){i, count, (i - skipped) / templates, &options->parameters};
            text = template <options->commands.count ? options->commands.items[template] : NULL;
        }
        set_up(&session.benchmarks[i], options, &place, text);
        open_save(&session, options, &place);
        if (session.benchmarks[i].settings.output == NATIVE_OUTPUT_INHERIT)
            options->plan.shows_progress = false;
    }
    for (size_t i = 0; i < options->exports.count; i++)
        session.exports[i] = output_file_open(options->exports.items[i].path);
    return session;
}

/* Files come first: they must not be lost to a closed pipe on standard output. */
static void write_reports(const struct time_session *session, const struct time_options *options)
{
    struct time_report report = options->report;

    report.results = xcalloc(session->count, sizeof *report.results);
    report.has_reference = options->reference && session->benchmarks[0].result.runs.count;
    for (size_t i = 0; i < session->count; i++) {
        const struct result *result = &session->benchmarks[i].result;

        if (result->runs.count)
            report.results[report.count++] = result;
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
    int status = timing_run(&options.plan, session.benchmarks, session.count);

    write_reports(&session, &options);
    interrupt_reraise();
    free_session(&session);
    time_options_free(&options);
    return status;
}
