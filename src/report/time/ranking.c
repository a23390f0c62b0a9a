#include "report/time/ranking.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "result/native_events.h"
#include "result/series.h"

static int compare_entries(const void *left, const void *right, void *measure)
{
    const struct summary *a = &((const struct time_entry *)left)->wall;
    const struct summary *b = &((const struct time_entry *)right)->wall;
    double difference =
        *(enum time_measure *)measure == TIME_BY_MEAN ? a->mean - b->mean : a->median - b->median;

    return (difference > 0) - (difference < 0);
}

struct time_ranking time_rank(const struct time_report *report, enum time_measure measure,
                              bool sorted)
{
    struct time_ranking ranking = {.entries = xcalloc(report->count, sizeof(struct time_entry))};

    for (size_t i = 0; i < report->count; i++) {
        const struct result *result = report->results[i];
        struct time_entry entry = {result, result_summarise(result, NATIVE_WALL_TIME)};

        ranking.entries[i] = entry;
        if (i == 0 ||
            (!report->has_reference && compare_entries(&entry, &ranking.yardstick, &measure) < 0))
            ranking.yardstick = entry;
    }
    if (sorted)
        qsort_r(ranking.entries, report->count, sizeof *ranking.entries, compare_entries, &measure);
    return ranking;
}

struct time_scale time_scale_for(enum time_unit unit, double typical_ns)
{
    static const struct time_scale scales[] = {
        [TIME_UNIT_MICROSECOND] = {"µs", NS_PER_US, 1},
        [TIME_UNIT_MILLISECOND] = {"ms", NS_PER_MS, 1},
        [TIME_UNIT_SECOND] = {"s", NS_PER_SECOND, 3},
    };

    if (unit == TIME_UNIT_AUTO)
        unit = typical_ns < NS_PER_MS       ? TIME_UNIT_MICROSECOND
               : typical_ns < NS_PER_SECOND ? TIME_UNIT_MILLISECOND
                                            : TIME_UNIT_SECOND;
    return scales[unit];
}

const char *time_parameter_name(const struct result_fact *fact)
{
    size_t length = strlen(PARAMETER_PREFIX);

    return strncmp(fact->name, PARAMETER_PREFIX, length) == 0 ? fact->name + length : NULL;
}
