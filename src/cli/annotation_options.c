#include "cli/annotation_options.h"

#include "result/annotation.h"

#define OPTIONS struct annotation_wishes
const struct option_row annotation_option_rows[] = {
    {"annotate", 0, "NAME", "show its source, with the cost of each line", SETS(source),
     .more = "A function with no source lines shows its assembly."},
    {"assembly", 0, "NAME", "show its instructions that ran, with the cost of each",
     SETS(assembly)},
    {"callers", 0, "NAME", "show who calls it and what it calls, by line", SETS(callers)},
    {0},
};
