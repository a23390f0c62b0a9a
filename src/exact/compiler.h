/* Which compilers built a program, by the notes that they leave in its .comment section. It uses no
 * libelf, which bin/steady does not load. */
#pragma once

#include "result/result.h"

/* Adds those that are new to the input "compiler". A file without such notes adds nothing. */
void compiler_describe(const char *path, result_facts *inputs);
