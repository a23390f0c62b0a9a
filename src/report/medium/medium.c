#include "report/medium/medium.h"

#include <stdlib.h>
#include <string.h>

struct table start_table(const char *kinds, const char *const *headings)
{
    struct table table = {.kinds = kinds, .columns = strlen(kinds)};

    for (size_t i = 0; i < table.columns; i++)
        ADD_CELL(&table, TONE_FAINT, "%s", headings[i]);
    return table;
}

void finish_table(const struct outline *outline, struct table *table)
{
    if (table->cells.count > table->columns)
        outline->medium->table(outline->stream, table);
    for (size_t i = 0; i < table->cells.count; i++)
        free(table->cells.items[i].text);
    free(table->cells.items);
}

void outline_line(const struct outline *outline, enum tone tone, char *text)
{
    outline->medium->line(outline->stream, tone, text, NULL);
    free(text);
}
