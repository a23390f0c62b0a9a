/* The text of `steady COMMAND --help`, laid out from the rows of its options. */
#include <stdlib.h>
#include <string.h>

#include "cli/syntax.h"

enum {
    HELP_COLUMN = 25,
    LINE_COLUMNS = 80,
};

char *cli_option_heading(const struct option_row *row)
{
    bool is_optional = row->traits & OPTION_VALUE_OPTIONAL;
    char letter[] = {'-', row->letter, row->name ? ',' : '\0', ' ', '\0'};

    return xasprintf("%s%s%s%s%s%s", row->letter ? letter : "", row->name ? "--" : "",
                     row->name ?: "",
                     is_optional  ? "[="
                     : row->value ? " "
                                  : "",
                     row->value ?: "", is_optional ? "]" : "");
}

static void write_row(FILE *stream, const struct option_row *row)
{
    char *heading = cli_option_heading(row);
    int column = fprintf(stream, "%*s%s", row->letter ? 2 : 6, "", heading);

    if (column >= HELP_COLUMN)
        column = LINE_COLUMNS;
    for (const char *word = row->help; *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");

        if (column + 1 + length > LINE_COLUMNS) {
            fputc('\n', stream);
            column = 0;
        }
        column += fprintf(stream, "%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "",
                          length, word);
        word += length;
    }
    fputc('\n', stream);
    free(heading);
}

void cli_write_help(FILE *stream, const struct cli_syntax *syntax)
{
    fputs(syntax->introduction, stream);
    for (const struct option_group *group = syntax->groups; group->rows; group++) {
        if (group->title)
            fprintf(stream, "\n%s:\n", group->title);
        for (const struct option_row *row = group->rows; row->apply; row++)
            if (row->help)
                write_row(stream, row);
    }
    if (syntax->conclusion)
        fprintf(stream, "\n%s", syntax->conclusion);
}
