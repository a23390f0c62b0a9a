#include "cli/suite_options.h"

#define OPTIONS struct suite_request
const struct option_row suite_request_rows[] = {
    {"filter", 0, "PATTERN", "only the benchmarks whose names match; * and ? work", SETS(filter)},
    {"jobs", 'j', "N", "run N benchmarks at once", SETS(jobs), .least = 1, .most = MOST_JOBS},
    {"show-output", 0, NULL, "show what the setup and the commands print", SETS(shows_output)},
    {0},
};

bool suite_keep_setting(const struct option_group *group, const struct option_use *use,
                        void *request)
{
    struct suite_key key = suite_key_named(use->row->name);

    (void)group;
    if (key.row != use->row)
        return false;
    VECTOR_PUSH(&((struct suite_request *)request)->settings,
                (struct suite_setting){.key = key, .value = xstrdup(use->value ?: "true")});
    return true;
}
