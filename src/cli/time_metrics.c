#include "cli/time_metrics.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/parse.h"
#include "report/time/metrics.h"

enum time_unit time_unit_named(const char *option, const char *name)
{
    static const char *const names[] = {"microsecond", "millisecond", "second", "us", "ms", "s",
                                        "µs",          "ns",          "min",    "h",  NULL};
    static const enum time_unit units[COUNT_OF(names)] = {
        TIME_UNIT_MICROSECOND, TIME_UNIT_MILLISECOND, TIME_UNIT_SECOND,     TIME_UNIT_MICROSECOND,
        TIME_UNIT_MILLISECOND, TIME_UNIT_SECOND,      TIME_UNIT_MICROSECOND};

    return units[option_choice(option, name, names)];
}

/* Times and memory are always measured. */
static void count(struct time_options *options, const struct time_metric *metric)
{
    if (metric->is_counter)
        option_join(
            &(struct option_use){.target = &options->settings.events, .value = metric->event});
}

void time_add_metrics(const struct option_use *use)
{
    struct time_options *options = use->target;
    const char *names[TIME_METRIC_COUNT + 3] = {[TIME_METRIC_COUNT] = "default", "all"};
    char *copy = xstrdup(use->value), *rest = copy;

    for (size_t i = 0; i < TIME_METRIC_COUNT; i++)
        names[i] = time_metrics[i].name;
    for (char *unit; (unit = strsep(&rest, ","));) {
        const char *name = strsep(&unit, ":");
        int choice = option_choice(use->name, name, names);

        for (int i = 0; i < TIME_METRIC_COUNT; i++)
            if (i == choice || strcmp(name, "all") == 0)
                count(options, &time_metrics[i]);
        if (choice == 0 && unit)
            options->report.unit = time_unit_named(use->name, unit);
        if (name == copy && choice > 0 && choice < TIME_METRIC_COUNT)
            warn_user("the ranking and the tables are of wall time; the report and the JSON have "
                      "%s too",
                      name);
    }
    free(copy);
}
