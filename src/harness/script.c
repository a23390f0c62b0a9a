#include "harness/script.h"

#include <stdlib.h>
#include <string.h>

#define END_OF_REPORT "\n\036end of report\n"

static void export_text(FILE *stream, const char *name, const char *value)
{
    char *quoted = shell_quote(value);

    fprintf(stream, "export %s=%s\n", name, quoted);
    free(quoted);
}

static void write_command(FILE *stream, const struct harness_program *program, const char *leading)
{
    if (!leading || program->uses_shell) {
        fputs(program->text, stream);
        return;
    }

    char *name = shell_quote(program->words[0]);

    fprintf(stream, "%s %s%s", name, leading, program->text + strlen(name));
    free(name);
}

static void write_program(FILE *stream, struct harness_script *script,
                          const struct harness_program *program, const char *chosen)
{
    const struct harness *harness = script->programs->harness;
    struct harness_setup setup = {program->words, chosen, .clock_gain = 1, .preamble = stream};
    char *arguments = NULL;
    size_t size = 0;

    setup.arguments = open_memstream(&arguments, &size);
    fprintf(stream, "mkdir $report || exit\n(\n%s", program->preamble);
    if (chosen)
        export_text(stream, "STEADY_BENCHMARK", chosen);
    harness->set_up(&setup);
    fclose(setup.arguments);
    write_command(stream, program, setup.leading);
    fprintf(stream, "%s\n)%s\nstatus=$?\n", arguments, harness->report_files ? " >&2" : "");
    fprintf(stream,
            "for file in %s; do [ ! -f \"$file\" ] || cat \"$file\"; done\nrm -r $report\n"
            "[ $status = 0 ] || exit $status\nprintf %%s '" END_OF_REPORT "'\n",
            harness->report_files ?: "");
    script->clock_gain = setup.clock_gain;
    script->function = setup.function;
    script->marks_chosen = chosen && setup.marks_chosen;
    free(arguments);
}

struct harness_script harness_script_create(const struct harness_programs *programs,
                                            const char *chosen, const char *text)
{
    struct harness_script script = {.programs = programs, .clock_gain = 1};
    char *source = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&source, &size);

    fputs("report=/tmp/.steady-harness-$$\n", stream);
    for (size_t i = 0; i < programs->list.count; i++) {
        const struct harness_program *program = &programs->list.items[i];
        size_t length = strlen(program->prefix);

        if (chosen && strncmp(chosen, program->prefix, length) != 0)
            fputs("printf %s '" END_OF_REPORT "'\n", stream);
        else
            write_program(stream, &script, program, chosen ? chosen + length : NULL);
    }
    fclose(stream);
    script.command = command_line_from_string(source, "default");
    free(script.command.text);
    script.command.text = xstrdup(text);
    script.command.uses_shell = false;
    free(source);
    return script;
}

bool harness_programs_gain_clock(const struct harness_programs *programs)
{
    struct harness_script script = harness_script_create(programs, NULL, "");

    command_line_free(&script.command);
    return script.clock_gain > 1;
}

void harness_script_to_job(const struct harness_script *script, struct exact_job *job)
{
    struct probe_options *probes = &job->options.probes;

    job->command = &script->command;
    job->clock_gain = script->clock_gain;
    probes->function = probes->function ?: script->function;
    job->has_mark_file = script->marks_chosen;
    if (script->marks_chosen)
        probes->region = probes->region ?: MARKED_REGION;
    if (!script->programs->harness->read) {
        probes->running_on_valgrind = true;
        probes->instrumentation = SWITCH_OFF;
    }
}

char *harness_script_read(const struct harness_script *script, const struct exact_run *run,
                          const char *output, size_t length, struct figures *figures)
{
    const struct harness_programs *programs = script->programs;
    const char *end = output + length;
    char *problem = NULL;

    for (size_t i = 0; !problem && i < programs->list.count; i++) {
        const char *stop = memmem(output, end - output, END_OF_REPORT, strlen(END_OF_REPORT));
        struct harness_report report = {output, stop ? stop - output : 0,
                                        programs->list.items[i].words, run->job.options.cores};

        figures->prefix = programs->list.items[i].prefix;
        if (!stop)
            problem = xstrdup("it is cut short, or too large");
        else if (report.length)
            problem = programs->harness->read(&report, figures);
        output = stop ? stop + strlen(END_OF_REPORT) : end;
    }
    for (size_t i = 0; i < figures->list.count; i++)
        figures->list.items[i].ns /= script->clock_gain;
    if (!problem)
        return NULL;

    char *whole = xasprintf("cannot read the report of %s: %s", programs->harness->name, problem);

    free(problem);
    return whole;
}
