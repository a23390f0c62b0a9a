/* Numbers as reports word them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct phrase {
    char text[128];
};

#define PHRASE(phrase, ...) snprintf((phrase).text, sizeof(phrase).text, __VA_ARGS__)

int percent_decimals(double share);
struct phrase percent(double share, bool has_sign);
struct phrase number_phrase(double value, bool is_metric);

/* An exact event, as what a table of its costs holds. */
const char *event_phrase(const char *name);

/* These are empty where there is nothing to say. */
struct phrase change_phrase(uint64_t before, uint64_t after);
struct phrase calls_phrase(uint64_t before, uint64_t after);
