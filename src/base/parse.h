/* Numbers as users type them. Each `parse_` function takes the whole text or fails; each `option_`
 * function dies instead, with a line that names `option`, such as "--seed". */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Decimal digits, which may be grouped by '_' or ',' and end in k, M, G or T (powers of 1000), or
 * in an exponent: 50M, 1e9, 2.5G. */
bool parse_count(const char *text, uint64_t *count);
uint64_t option_count(const char *option, const char *text, uint64_t least, uint64_t most);

/* Bytes, or a multiple of 1024: 32K, 8MiB, 1GB. */
bool parse_bytes(const char *text, uint64_t *bytes);
uint64_t option_bytes(const char *option, const char *text);

/* A decimal number, then ns, us, ms, s, m, min or h. A bare number is in units of `bare_unit_ns`.
 */
bool parse_duration(const char *text, int64_t bare_unit_ns, int64_t *duration_ns);
int64_t option_duration_ns(const char *option, const char *text, int64_t bare_unit_ns);

/* A number that is not negative, with or without '%'. "1.5%" gives 1.5. */
bool parse_percent(const char *text, double *percent);
double option_percent(const char *option, const char *text);

/* The index of `text` in `choices`, which ends in a null. */
int option_choice(const char *option, const char *text, const char *const *choices);
