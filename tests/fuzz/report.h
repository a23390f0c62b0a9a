#pragma once

#include <math.h>

#include "compare/conclude.h"
#include "fuzz.h"
#include "report/compare/compare.h"

/* Whatever a reader accepts must also be safe to judge and to write. Frees `comparison`. */
static inline void fuzz_report(struct comparison *comparison)
{
    struct criteria criteria = {.limit = 0.01, .tolerance = NAN, .chances = 1, .taken_apart = true};
    struct comparison_report report = {.is_suite = comparison->name != NULL};

    conclude_comparison(comparison, &criteria);
    VECTOR_PUSH(&report.comparisons, comparison);
    if (report.is_suite || !comparison->failure) {
        compare_write_text(fuzz_sink(), &report);
        compare_write_markdown(fuzz_sink(), &report);
        compare_write_html(fuzz_sink(), &report);
        compare_write_json(fuzz_sink(), &report);
        compare_write_bencher(fuzz_sink(), &report);
        compare_write_github(fuzz_sink(), &report);
        compare_write_lnt(fuzz_sink(), &report);
        compare_write_lit(fuzz_sink(), &report);
    }
    comparison_report_free(&report);
}
