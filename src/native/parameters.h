/* hyperfine's parameters: one command, with {NAME} in it, stands for one for each value. */
#pragma once

#include "base/alloc.h"

struct parameter {
    const char *name;
    VECTOR(char *) values;
};

typedef VECTOR(struct parameter) parameter_list;

/* -L: values between commas, where "\," is a comma and "\\" a backslash. Bad input is fatal. */
void parameters_add_list(parameter_list *parameters, const char *name, const char *values);

/* -P: decimal numbers from `min` to `max`. `step` may be null if both are whole. */
void parameters_add_scan(parameter_list *parameters, const char *name, const char *min,
                         const char *max, const char *step);

/* How many combinations of values there are. The first parameter changes fastest. */
size_t parameters_combinations(const parameter_list *parameters);

const char *parameters_value(const parameter_list *parameters, size_t combination, size_t which);

/* `text` with each {NAME} replaced, allocated. Values are not searched again. */
char *parameters_substitute(const parameter_list *parameters, size_t combination, const char *text);

void parameters_free(parameter_list *parameters);
