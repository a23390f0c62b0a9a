#include "result/history.h"

#include <stdlib.h>

void history_free(struct history *history)
{
    for (size_t i = 0; i < history->commits.count; i++) {
        free(history->commits.items[i].id);
        free(history->commits.items[i].date);
        free(history->commits.items[i].subject);
        free(history->commits.items[i].failure);
    }
    for (size_t i = 0; i < history->series.count; i++) {
        free(history->series.items[i].benchmark);
        free(history->series.items[i].event);
        free(history->series.items[i].values);
    }
    for (size_t i = 0; i < history->moves.count; i++) {
        function_changes_free(&history->moves.items[i].functions);
        string_list_free(&history->moves.items[i].differences);
        string_list_free(&history->moves.items[i].advice);
    }
    free(history->commits.items);
    free(history->series.items);
    free(history->moves.items);
}
