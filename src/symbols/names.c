#include "symbols/names.h"

#include <demangle.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/macros.h"

/* libiberty's header has its own idea of the names in base/alloc.h. */
static char *copy(const char *text, size_t length)
{
    char *result = strndup(text, length);

    if (!result)
        die("out of memory");
    return result;
}

/* Rust first, since its older names are valid C++ too. Null if it is neither. */
static char *demangle(const char *symbol, int options)
{
    return rust_demangle(symbol, options) ?: cplus_demangle_v3(symbol, options | DMGL_ANSI);
}

char *name_demangle(const char *symbol)
{
    return demangle(symbol, DMGL_PARAMS) ?: copy(symbol, strlen(symbol));
}

/* Names such as `operator[]` and `f(char*)` are no patterns, so equality comes first. */
static bool text_matches(const char *pattern, const char *text)
{
    return text && (strcmp(pattern, text) == 0 || fnmatch(pattern, text, FNM_NOESCAPE) == 0);
}

static bool any_form_matches(const char *pattern, const char *symbol)
{
    bool matches = text_matches(pattern, symbol);

    for (int parameters = 0; !matches && *symbol == '_' && parameters < 2; parameters++) {
        char *name = demangle(symbol, parameters ? DMGL_PARAMS : 0);

        matches = text_matches(pattern, name);
        free(name);
    }
    return matches;
}

static size_t length_without_clone_suffix(const char *symbol)
{
    static const char *const suffixes[] = {".constprop.", ".isra.",   ".part.", ".lto_priv.",
                                           ".llvm.",      ".__uniq.", "@"};
    size_t length = strlen(symbol);

    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        const char *suffix = strstr(symbol, suffixes[i]);

        if (suffix && (size_t)(suffix - symbol) < length)
            length = suffix - symbol;
    }
    return length;
}

bool name_matches(const char *pattern, const char *symbol)
{
    if (strstr(symbol, ".cold") && fnmatch("*.cold?(.+([0-9]))", symbol, FNM_EXTMATCH) == 0)
        return strcmp(pattern, symbol) == 0;

    char *original = copy(symbol, length_without_clone_suffix(symbol));
    bool matches = any_form_matches(pattern, original) ||
                   (strcmp(original, symbol) != 0 && any_form_matches(pattern, symbol));

    free(original);
    return matches;
}

int name_order_aliases(const char *one, const char *other)
{
    return (int)strspn(one, "_") - (int)strspn(other, "_")   ?:
           (int)strcspn(one, "@") - (int)strcspn(other, "@") ?: strcmp(one, other);
}
