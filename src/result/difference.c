#include "result/difference.h"

#include <stdlib.h>
#include <string.h>

static enum difference_type compare_records(const struct digest_record *a,
                                            const struct digest_record *b)
{
    if (a->instructions != b->instructions || strcmp(a->tid, b->tid) != 0 ||
        strcmp(a->call, b->call) != 0)
        return DIFFERENCE_COURSE;
    if (a->result != b->result || (a->kind != DIGEST_STATUS && strcmp(a->seen, b->seen) != 0))
        /* A write that is merely longer has been given no other answer. */
        return a->result >= 0 && b->result >= 0 && strcmp(a->seen, b->seen) == 0 &&
                       strcmp(a->sent, b->sent) != 0
                   ? DIFFERENCE_SENT
                   : DIFFERENCE_SEEN;
    return strcmp(a->sent, b->sent) != 0 ? DIFFERENCE_SENT : DIFFERENCE_NONE;
}

static void keep_as_statuses(struct difference *difference)
{
    for (int side = 0; side < 2; side++) {
        struct digest_record *spare = difference->statuses[side];

        difference->statuses[side] = difference->records[side];
        difference->records[side] = spare;
    }
    difference->differing_statuses++;
}

static enum difference_type walk_records(struct difference *difference)
{
    for (;; difference->equal_records++) {
        struct digest_record *a = difference->records[0], *b = difference->records[1];
        bool has_a = digest_next_record(difference->digests[0], a);
        bool has_b = digest_next_record(difference->digests[1], b);

        if (!has_a || !has_b)
            return has_a == has_b ? DIFFERENCE_NONE : DIFFERENCE_END;

        enum difference_type type = compare_records(a, b);

        if (type != DIFFERENCE_NONE)
            return type;
        if (strcmp(a->seen, b->seen) != 0)
            keep_as_statuses(difference);
    }
}

bool difference_in_event(const struct difference *difference, size_t event, uint64_t *first_count)
{
    const struct result *first = &difference->digests[0]->result;
    const struct result *second = &difference->digests[1]->result;
    int index = result_find_event(first, second->events.items[event].name);

    if (index < 0)
        return false;
    *first_count = first->runs.items[0].values[index].count;
    return *first_count != second->runs.items[0].values[event].count;
}

static bool ends_differ(const struct difference *difference)
{
    const struct result *second = &difference->digests[1]->result;
    uint64_t count = 0;

    for (size_t event = 0; event < second->events.count; event++)
        if (difference_in_event(difference, event, &count))
            return true;
    return difference->digests[0]->result.runs.items[0].exit_status !=
           second->runs.items[0].exit_status;
}

struct digest_record *const *difference_suspect(const struct difference *difference)
{
    if (difference->type == DIFFERENCE_SEEN)
        return difference->records;
    return difference->differing_statuses ? difference->statuses : NULL;
}

const char *difference_name(struct digest_record *const *pair)
{
    /* A path that could not be resolved is as the program spelt it. */
    return pair[*pair[0]->name != '/']->name;
}

struct difference difference_find(const struct digest *first, const struct digest *second)
{
    struct difference difference = {.digests = {first, second}};

    for (int side = 0; side < 2; side++) {
        difference.records[side] = xcalloc(1, sizeof(struct digest_record));
        difference.statuses[side] = xcalloc(1, sizeof(struct digest_record));
        rewind(difference.digests[side]->records);
    }
    difference.type = walk_records(&difference);
    if (difference.type == DIFFERENCE_NONE && ends_differ(&difference))
        difference.type = DIFFERENCE_END;

    struct digest_record *const *suspect = difference_suspect(&difference);

    difference.run_changed_file = suspect && digest_run_changed(first, difference_name(suspect));
    return difference;
}

void difference_free(struct difference *difference)
{
    for (int side = 0; side < 2; side++) {
        free(difference->records[side]);
        free(difference->statuses[side]);
    }
}
