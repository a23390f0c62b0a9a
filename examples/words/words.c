/* words count|top|sorted: what words there are on standard input. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "table.h"

static void read_words(struct table *table)
{
    char word[WORD_BYTES];
    size_t length = 0;

    for (int c = 0; c != EOF;) {
        c = getchar_unlocked();
        if (isalpha(c) && length < sizeof word - 1) {
            word[length++] = (char)tolower(c);
        } else if (length) {
            word[length] = '\0';
            table_add(table, word);
            length = 0;
        }
    }
}

static int by_count(const void *left, const void *right)
{
    return ((const struct entry *)right)->count - ((const struct entry *)left)->count;
}

static int by_word(const void *left, const void *right)
{
    return strcmp(((const struct entry *)left)->word, ((const struct entry *)right)->word);
}

int main(int argc, char **argv)
{
    static struct table table;
    const char *mode = argc > 1 ? argv[1] : "count";

    read_words(&table);
    if (strcmp(mode, "count") == 0)
        return printf("%d\n", table.count) < 0;

    int is_top = strcmp(mode, "top") == 0;

    qsort(table.entries, table.count, sizeof *table.entries, is_top ? by_count : by_word);
    for (int i = 0; i < table.count && !(is_top && i == 10); i++)
        printf("%7d %s\n", table.entries[i].count, table.entries[i].word);
    return 0;
}
