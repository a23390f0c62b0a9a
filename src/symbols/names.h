/* The names of functions, as people write them. */
#pragma once

#include <stdbool.h>

/* A C++ or Rust name as in its source, or else a copy. Allocated. */
char *name_demangle(const char *symbol);

/* Whether `pattern`, a name that may hold `*` and `?`, names the function with this symbol: mangled
 * or not, with or without parameters and the arguments of templates. A compiler's clone, such as
 * f.constprop.0, goes by its original's name too, but a piece that is jumped to, such as f.cold,
 * does not. */
bool name_matches(const char *pattern, const char *symbol);

/* For a compiler's clone, the demangled name of its original, allocated; or else null. */
char *name_of_original(const char *symbol);

bool name_is_mangled(const char *symbol);

/* Whether two symbols at one address look like names of one function in the source. A library's
 * inner names start with an underscore, and a constructor has several mangled ones. */
bool name_is_alias(const char *symbol, const char *other);

/* Orders the aliases of one function, the best known first: `free` before `__libc_free`. */
int name_order_aliases(const char *one, const char *other);
