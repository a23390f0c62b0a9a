/* What a user should know of a run, beyond its counts and caveats. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/macros.h"
#include "base/terminal.h"
#include "exact/exact.h"

static void note_discarded(FILE *out, const struct exact_run *run, const char *prefix)
{
    const struct engine_outcome *outcome = &run->record->outcome;
    char *here = realpath(run->job.directory ?: ".", NULL);
    const char *path = outcome->first_discarded;
    size_t length = here ? strlen(here) : 0;
    bool is_below = length > 1 && strncmp(path, here, length) == 0 && path[length] == '/';
    char *directory = xasprintf("%.*s", (int)MAX(strrchr(path, '/') - path, 1), path);
    char *quoted = shell_quote(is_below ? "." : directory);

    fprintf(out, "%sChanges to %s file%s were discarded (", prefix,
            group_digits(outcome->discarded_files).text, outcome->discarded_files == 1 ? "" : "s");
    terminal_put_text(out, is_below ? path + length + 1 : path);
    fprintf(out, "%s); --write ", outcome->discarded_files == 1 ? "" : " and more");
    terminal_put_text(out, quoted);
    fputs(" keeps them.\n", out);
    free(quoted);
    free(directory);
    free(here);
}

static void note_real_world(FILE *out, const struct engine_settings *settings, const char *prefix)
{
    if (settings->real_trees[0])
        fprintf(out, "%sWith --write, the count depends on what earlier runs left%s.\n", prefix,
                settings->has_real_date ? ", and on the real date; --epoch fixes that" : "");
    else if (settings->has_real_date)
        fprintf(out, "%sThe count depends on the real date; --epoch fixes that.\n", prefix);
}

static void note_likely_causes(FILE *out, const struct exact_run *run, const char *prefix)
{
    const struct engine_settings *settings = &run->record->settings;
    const struct engine_outcome *outcome = &run->record->outcome;
    char date[16];

    strftime(date, sizeof date, "%F", gmtime(&(time_t){settings->epoch_s}));
    if (outcome->outgrown_stack_bytes)
        fprintf(out,
                "%sA process outgrew its stack of %llu KiB. The run does not inherit the limit: "
                "raise it inside, with 'ulimit -s unlimited; exec PROGRAM'.\n",
                prefix, outcome->outgrown_stack_bytes / KIB);
    else if (outcome->read_date && run->job.options.epoch_s == EPOCH_UNCHOSEN &&
             !settings->has_real_date)
        fprintf(out,
                "%sThe program read the date, which is %s in the run. If it took something for "
                "expired, try --epoch now.\n",
                prefix, date);
}

char *exact_notes(const struct exact_run *run, const char *prefix)
{
    const struct engine_outcome *outcome = &run->record->outcome;
    char *text = NULL;
    size_t size = 0;

    if (!exact_finished(run))
        return NULL;

    FILE *out = open_memstream(&text, &size);

    if (!out)
        die("out of memory");
    if (outcome->discarded_files)
        note_discarded(out, run, prefix);
    note_real_world(out, &run->record->settings, prefix);
    if (outcome->cut_off[0]) {
        fprintf(out, "%sThese had not ended with the command, and were cut off: ", prefix);
        terminal_put_text(out, outcome->cut_off);
        fputs(".\n", out);
    }
    if (exact_instructions(run) < run->job.options.probes.window.count)
        fprintf(out, "%sThe run ended after %s of the %s instructions asked for.\n", prefix,
                group_digits(exact_instructions(run)).text,
                group_digits(run->job.options.probes.window.count).text);
    if (outcome->wait_status)
        note_likely_causes(out, run, prefix);
    fclose(out);
    if (size)
        return text;
    free(text);
    return NULL;
}
