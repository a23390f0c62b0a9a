/* What a reader needs beside the verdict. */
#pragma once

#include "result/comparison.h"

/* Which inputs differ, and which functions moved. */
void explain_changes(struct comparison *comparison);

/* What weakens the numbers. */
void explain_weaknesses(struct comparison *comparison);
