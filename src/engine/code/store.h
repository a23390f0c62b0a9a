/* The store on disk that keeps the saved translations of each file, so that later runs of any
 * command need not make them again. Whatever goes wrong here only costs that time. */
#pragma once

#include "engine/code/file_unit.h"

/* In the supervisor: before the first fork, and after a run that came to its own end. */
void store_init(void);
void store_update(void);

/* What the unit's translations are saved as, if it is translated from now on. 0 if they are not. */
uint64_t store_name(const struct file_unit *file);
bool store_load(struct file_unit *file);
