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

/* Without the arguments of templates and generics, and without ABI tags: `a::b<int>::c[abi:cxx11]`
 * becomes `a::b::c`. Rust's `<T as Trait>::f` and C++'s `operator<` keep their brackets. */
static char *plain_name(const char *name)
{
    static const char OPERATOR[] = "operator";
    char *plain = copy(name, strlen(name)), *end = plain;
    unsigned depth = 0;

    for (const char *c = name; *c; c++) {
        if (!depth && strncmp(c, OPERATOR, strlen(OPERATOR)) == 0) {
            size_t length = strlen(OPERATOR) + strspn(c + strlen(OPERATOR), "<>=-[]");

            end = mempcpy(end, c, length);
            c += length - 1;
        } else if (c > name && (*c == '<' || *c == '[')) {
            while (!depth && end > plain && (end[-1] == ':' || end[-1] == ' '))
                end--;
            depth++;
        } else if (depth) {
            depth -= *c == ']' || (*c == '>' && c[-1] != '-');
        } else {
            *end++ = *c;
        }
    }
    *end = '\0';
    return plain;
}

static bool matches_plainly(const char *pattern, const char *name)
{
    char *plain = name && strpbrk(name, "<[") ? plain_name(name) : NULL;
    bool matches = text_matches(pattern, name) || text_matches(pattern, plain);

    free(plain);
    return matches;
}

static bool any_form_matches(const char *pattern, const char *symbol)
{
    bool matches = matches_plainly(pattern, symbol);

    for (int parameters = 0; !matches && *symbol == '_' && parameters < 2; parameters++) {
        char *name = demangle(symbol, parameters ? DMGL_PARAMS : 0);

        matches = (parameters ? text_matches : matches_plainly)(pattern, name);
        free(name);
    }
    return matches;
}

static size_t length_without_clone_suffix(const char *symbol)
{
    static const char *const suffixes[] = {".constprop.", ".isra.",   ".part.",      ".lto_priv.",
                                           ".llvm.",      ".__uniq.", ".localalias", "@"};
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

char *name_of_original(const char *symbol)
{
    char *original = copy(symbol, length_without_clone_suffix(symbol));
    char *name = strcmp(original, symbol) != 0 && !strstr(symbol, ".cold") && !strchr(symbol, '@')
                     ? name_demangle(original)
                     : NULL;

    free(original);
    return name;
}

bool name_is_mangled(const char *symbol)
{
    return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}

bool name_is_alias(const char *symbol, const char *other)
{
    if ((*symbol == '_' && !name_is_mangled(symbol)) || (*other == '_' && !name_is_mangled(other)))
        return true;

    char *bare[] = {copy(symbol, length_without_clone_suffix(symbol)),
                    copy(other, length_without_clone_suffix(other))};
    char *names[] = {name_demangle(bare[0]), name_demangle(bare[1])};
    bool are_equal = strcmp(names[0], names[1]) == 0;

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        free(bare[i]);
        free(names[i]);
    }
    return are_equal;
}

int name_order_aliases(const char *one, const char *other)
{
    return (int)strspn(one, "_") - (int)strspn(other, "_")   ?:
           (int)strcspn(one, "@") - (int)strcspn(other, "@") ?: strcmp(one, other);
}
