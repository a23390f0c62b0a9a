/* Tells whether two builds print the same answer, though a part of it may be a time or an address.
 *
 * A print is a list of fingerprints, as text: of the whole output; of its shape, which is its lines
 * in any order with the numbers taken out; and of each of those numbers. One that differs between
 * runs of the same build becomes "*", and is not compared. */
#pragma once

#include "base/capture.h"

/* Merges one run's output into `*print`, which starts as null. */
void output_print_add(char **print, const struct captured *output);

enum output_match {
    OUTPUT_SAME,
    OUTPUT_DIFFERS,
    OUTPUT_VARIES, /* on both sides, so much that nothing can be compared */
};

enum output_match output_print_match(const char *a, const char *b);
