#include "cli/syntax.h"

#include <fcntl.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/output_file.h"

enum {
    OPERAND = 1,
    FIRST_LONG_CODE = 256,
};

struct known_option {
    const struct option_group *group;
    const struct option_row *row;
};

/* A syntax in the form that `getopt_long` takes. A long option's code follows from its index. */
struct getopt_tables {
    VECTOR(struct known_option) known;
    VECTOR(struct option) names;
    VECTOR(char) letters;
};

static void add_row(struct getopt_tables *tables, struct known_option option)
{
    const struct option_row *row = option.row;
    int takes = !row->value                           ? no_argument
                : row->traits & OPTION_VALUE_OPTIONAL ? optional_argument
                                                      : required_argument;
    int code = FIRST_LONG_CODE + (int)tables->known.count;

    VECTOR_PUSH(&tables->known, option);
    if (row->name)
        VECTOR_PUSH(&tables->names, (struct option){row->name, takes, NULL, code});
    if (row->alias)
        VECTOR_PUSH(&tables->names, (struct option){row->alias, takes, NULL, code});
    if (row->letter)
        VECTOR_PUSH(&tables->letters, row->letter);
    if (row->letter && takes == required_argument)
        VECTOR_PUSH(&tables->letters, ':');
}

static struct getopt_tables make_tables(const struct cli_syntax *syntax)
{
    struct getopt_tables tables = {0};

    if (syntax->ends_at_operand || syntax->take_operand)
        VECTOR_PUSH(&tables.letters, syntax->ends_at_operand ? '+' : '-');
    VECTOR_PUSH(&tables.letters, ':');
    for (const struct option_group *group = syntax->groups; group->rows; group++)
        for (const struct option_row *row = group->rows; row->apply; row++)
            add_row(&tables, (struct known_option){group, row});
    VECTOR_PUSH(&tables.letters, '\0');
    VECTOR_PUSH(&tables.names, (struct option){0});
    return tables;
}

/* How many long options begin with the name in `word`, which is "--NAME" or "--NAME=VALUE". */
static int count_matches(const char *word, const struct option *options)
{
    int matches = 0;

    for (; options && options->name; options++)
        matches += strncmp(options->name, word + 2, strcspn(word + 2, "=")) == 0;
    return matches;
}

/* `word` is empty inside a cluster such as -zq, which getopt has not moved past yet. */
static _Noreturn void reject(const struct cli_syntax *syntax, const struct option *names, int code,
                             const char *word, const char *command)
{
    bool is_long = strncmp(word, "--", 2) == 0;

    if (is_long ? strcmp(word, "--help") == 0 : optopt == 'h') {
        cli_write_help(stdout, syntax);
        exit(EXIT_SUCCESS);
    }
    if (code == ':')
        die("option '%s' needs a value", word);
    if (!is_long)
        die("unknown option '-%c'; see 'steady %s --help'", optopt, command);
    if (optopt)
        die("option '%.*s' takes no value", (int)strcspn(word, "="), word);
    die("%s option '%s'; see 'steady %s --help'",
        count_matches(word, names) > 1 ? "ambiguous" : "unknown", word, command);
}

static void read_all(int argc, char **argv, const struct cli_syntax *syntax, void *options,
                     void (*take)(const struct cli_syntax *syntax, const struct option_group *group,
                                  struct option_use use, void *options))
{
    struct getopt_tables tables = make_tables(syntax);

    optind = 0;
    for (int first_word = 1, code;
         (code = getopt_long(argc, argv, tables.letters.items, tables.names.items, NULL)) != -1;
         first_word = optind) {
        if (code == '?' || code == ':')
            reject(syntax, tables.names.items, code, optind > first_word ? argv[optind - 1] : "",
                   argv[0]);
        if (code == OPERAND)
            syntax->take_operand(options, optarg);
        for (size_t i = 0; i < tables.known.count; i++) {
            const struct known_option *known = &tables.known.items[i];

            if (code == known->row->letter || code == FIRST_LONG_CODE + (int)i)
                take(syntax, known->group,
                     (struct option_use){.row = known->row, .value = optarg, .words = argv},
                     options);
        }
    }
    free(tables.known.items);
    free(tables.names.items);
    free(tables.letters.items);
}

/* What an option names, as in `--save >(jq .)`, is ours, and must not become an input of the run.
 */
static void keep_from_programs(const char *value)
{
    int fd = value ? named_descriptor(value) : -1;

    if (fd > STDERR_FILENO)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
}

static void apply(const struct cli_syntax *syntax, const struct option_group *group,
                  struct option_use use, void *options)
{
    keep_from_programs(use.value);
    if (!syntax->filter || !syntax->filter(group, &use, options))
        option_apply(group, use, options);
}

void cli_read_options(int argc, char **argv, const struct cli_syntax *syntax, void *options)
{
    read_all(argc, argv, syntax, options, apply);
}

struct option_search {
    bool (*test)(const struct option_use *use);
    bool is_found;
};

static void try_option(const struct cli_syntax *syntax, const struct option_group *group,
                       struct option_use use, void *context)
{
    struct option_search *search = context;

    (void)syntax;
    (void)group;
    search->is_found |= search->test(&use);
}

bool cli_has_option(int argc, char **argv, const struct cli_syntax *syntax,
                    bool (*test)(const struct option_use *use))
{
    struct option_search search = {test, false};

    read_all(argc, argv, syntax, &search, try_option);
    return search.is_found;
}
