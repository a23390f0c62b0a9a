/* The functions that debugging information tells of: each compiled one, and each call that was
 * inlined in it. Those are *scopes*, numbered from 1. A compilation unit is read as it is first
 * needed. */
#pragma once

#include "symbols/line_table.h"

struct scope_table;

struct scope_table *scope_table_create(struct line_table *lines);
void scope_table_free(struct scope_table *table);

/* The innermost scope there, or 0. The answer holds for the next `*bytes`. */
uint32_t scope_table_find(struct scope_table *table, uint64_t address, uint64_t *bytes);

/* The scope that it was inlined in; 0 for a compiled function. */
uint32_t scope_outer(const struct scope_table *table, uint32_t scope);

/* Mangled if the compiler recorded that; allocated. */
char *scope_symbol(const struct scope_table *table, uint32_t scope);

struct source_line scope_definition(const struct scope_table *table, uint32_t scope);
struct source_line scope_call(const struct scope_table *table, uint32_t scope);
