/* The reports of `steady doctor`. */
#pragma once

#include <stdio.h>

#include "result/findings.h"

void doctor_write_text(FILE *stream, const struct findings *findings);
void doctor_write_json(FILE *stream, const struct findings *findings);
