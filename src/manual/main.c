/* Copies a manual page from standard input to standard output, and expands these lines in it:
 *
 *     @commands@   @options COMMAND@   @exact options@   @caveats@   @syscalls@
 *
 * So the manual lists what the tables in the code hold, and no list is kept twice. */
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "cli/cli.h"
#include "exact/options.h"

static const struct manual_command {
    const char *name, *summary;
    const struct cli_syntax *syntax;
} commands[] = {
#define COMMAND(name, summary) {#name, summary, &name##_syntax},
#include "cli/commands.def"
    {"timeit", NULL, &timeit_syntax},
};

static const struct option_group exact_groups[] = {EXACT_OPTION_GROUPS(0), {0}};

static void put_escaped(const char *text)
{
    for (; *text; text++) {
        if (strchr("*_\\", *text))
            putchar('\\');
        putchar(*text);
    }
}

/* A paragraph under a bold heading. The clause becomes a sentence; `more` is one already. */
static void put_item(const char *heading, const char *clause, const char *more)
{
    putchar('*');
    put_escaped(heading);
    fputs("*\n\t", stdout);
    put_escaped(clause);
    fputs(clause[strlen(clause) - 1] == '.' ? " " : ". ", stdout);
    put_escaped(more ?: "");
    fputs("\n\n", stdout);
}

static bool is_exact_group(const struct option_group *group)
{
    for (const struct option_group *exact = exact_groups; exact->rows; exact++)
        if (group->rows == exact->rows)
            return true;
    return false;
}

/* The options of all exact commands are listed once, apart from any command's. */
static void put_options(const struct option_group *groups)
{
    for (const struct option_group *group = groups; group->rows; group++) {
        if (!group->title || (groups != exact_groups && is_exact_group(group)))
            continue;
        if (groups[1].rows)
            printf("## %s\n\n", group->title);
        for (const struct option_row *row = group->rows; row->apply; row++) {
            char *heading = cli_option_heading(row);

            if (row->help)
                put_item(heading, row->help, row->more);
            free(heading);
        }
    }
}

static void put_caveats(void)
{
#define CAVEAT_GROUP(title) printf("## %s\n\n", title);
#define CAVEAT(id, name, meaning, way_out) put_item(name, meaning, way_out);
#include "protocol/caveats.def"
}

static void put_syscalls(void)
{
    static const struct {
        const char *name, *how, *note;
    } rows[] = {
#define FAMILY(title) {title, NULL, NULL},
#define HOST(name, kinds, note, ...) {#name, "host", note},
#define EMULATED(name, kinds, note, ...) {#name, "emulated", note},
#define REFUSED(name, error, note) {#name, #error, note},
#define UNSUPPORTED(name, note) {#name, "ends the run", note},
#include "engine/linux/syscalls.def"
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char *clause = xasprintf("%s%s%s", rows[i].how ?: "",
                                 rows[i].note && *rows[i].note ? ": " : "", rows[i].note ?: "");

        if (rows[i].how)
            put_item(rows[i].name, clause, NULL);
        else
            printf("## %s\n\n", rows[i].name);
        free(clause);
    }
}

static void expand(const char *name)
{
    bool is_known = true;

    if (strcmp(name, "exact options") == 0)
        put_options(exact_groups);
    else if (strcmp(name, "caveats") == 0)
        put_caveats();
    else if (strcmp(name, "syscalls") == 0)
        put_syscalls();
    else
        is_known = strcmp(name, "commands") == 0;
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        char *options = xasprintf("options %s", commands[i].name);

        if (strcmp(name, "commands") == 0 && commands[i].summary)
            put_item(commands[i].name, commands[i].summary, NULL);
        if (strcmp(name, options) == 0) {
            put_options(commands[i].syntax->groups);
            is_known = true;
        }
        free(options);
    }
    if (!is_known)
        die("a manual page asks for @%s@, which is no table", name);
}

int main(void)
{
    char *line = NULL;
    size_t capacity = 0;

    while (getline(&line, &capacity, stdin) > 0) {
        if (*line == '@')
            expand(strtok(line, "@"));
        else
            fputs(line, stdout);
    }
    free(line);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
