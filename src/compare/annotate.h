/* Takes a close look at the functions of a comparison, while its profiles are there. */
#pragma once

#include "result/comparison.h"

/* What the reports will show. */
struct annotation_request {
    struct annotation_wishes wishes;
    bool has_page; /* which shows every view of the functions that are causes */
};

/* Reads the source of the user's code now, before another build takes its place. */
void annotate_keep_sources(struct profile *profile);

/* Side B has a profile, and side A may have. Both have their tables of costs. */
void annotate_comparison(struct comparison *comparison, const struct annotation_request *request,
                         bool keeps_addresses);

/* Gives each cause in a function's own work the line that changed most, if that is known. */
void annotate_place_causes(struct comparison *comparison);
