#include "compare/link_order.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "base/nameless_file.h"
#include "base/random.h"

#define LINKERS "@(ld|ld.*|*-ld|*-ld.*|mold|gold)"
#define WRAPPERS "@(ccache|sccache|distcc|icecc)"
#define SOURCES "[!-]*.@(c|cc|cp|cpp|cxx|c++|C|i|ii|m|mm|f|f90|F|F90)"
#define OBJECTS "[!-]*.@(o|obj|lo|s|S)"
#define START_FILES "?(*/)?([Sgr])crt@(1|i|n|begin*|end*).o"
#define STOPS_BEFORE_LINKING "-@(c|S|E|M|MM|fsyntax-only)"
#define CHOOSES_LINKER "-@(fuse-ld=*|-ld-path=*|B*|-target=*|-gcc-toolchain=*)"
#define TAKES_VALUE "-@(o|MF|MT|MQ|include|imacros|Xlinker|T|R|B|-output|-just-symbols)"
/* What comes before one of these decides what it gives, so no object may cross it. */
#define BARRIERS "@(-l*|-x*|*.a|*.so|*.so.*|@*)"

typedef VECTOR(char *) word_list;

enum linker {
    LINKER_LLD,
    LINKER_MOLD,
    LINKER_OTHER,
};

static bool matches(const char *pattern, const char *word)
{
    return fnmatch(pattern, word, FNM_EXTMATCH) == 0;
}

/* Whether the word at `index` is an operand or option of this kind, and not an option's value. */
static bool word_is(const word_list *words, size_t index, const char *pattern)
{
    return index > 0 && matches(pattern, words->items[index]) &&
           !matches(TAKES_VALUE, words->items[index - 1]);
}

static bool any_word_is(const word_list *words, const char *pattern)
{
    for (size_t i = 0; i < words->count; i++)
        if (word_is(words, i, pattern))
            return true;
    return false;
}

/* Asks the command itself, since the default linker is the system's choice. */
static enum linker find_linker(const word_list *words, size_t tool, bool is_linker)
{
    word_list question = {0};
    posix_spawn_file_actions_t actions;
    int answer_fd = nameless_file_open("the linker's answer");
    char answer[4096] = "";
    pid_t child = 0;

    VECTOR_PUSH(&question, words->items[tool]);
    for (size_t i = tool + 1; !is_linker && i < words->count; i++)
        if (word_is(words, i, CHOOSES_LINKER) || strcmp(words->items[i - 1], "-B") == 0)
            VECTOR_PUSH(&question, words->items[i]);
    VECTOR_PUSH(&question, is_linker ? "--version" : "-Wl,--version");
    VECTOR_PUSH(&question, NULL);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, answer_fd, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    if (posix_spawnp(&child, question.items[0], &actions, NULL, question.items, environ) == 0)
        waitpid(child, NULL, 0);
    if (pread(answer_fd, answer, sizeof answer - 1, 0) < 0)
        die_errno("cannot read the linker's version");
    posix_spawn_file_actions_destroy(&actions);
    close(answer_fd);
    free(question.items);
    return strstr(answer, "LLD ")    ? LINKER_LLD
           : strstr(answer, "mold ") ? LINKER_MOLD
                                     : LINKER_OTHER;
}

static void add_shuffle(word_list *words, enum linker linker, bool is_linker, uint64_t seed)
{
    static const char *const sections[] = {".text*", ".rodata*", ".data*", ".bss*"};
    const char *prefix = is_linker ? "" : "-Wl,";
    /* To lld, 0 asks for an order that does not repeat. */
    unsigned number = 1 + random_mix(seed + 1) % (INT32_MAX - 1);

    if (linker == LINKER_MOLD)
        VECTOR_PUSH(words, xasprintf("%s--shuffle-sections=%u", prefix, number));
    for (size_t i = 0; linker == LINKER_LLD && i < COUNT_OF(sections); i++)
        VECTOR_PUSH(words, xasprintf("%s--shuffle-sections=%s=%u", prefix, sections[i], number));
}

/* Fisher and Yates, within each stretch between barriers. Gives whether any could move. */
static bool shuffle_objects(word_list *words, uint64_t seed)
{
    struct random random = random_from_seed(seed, 0);
    size_t *places = xcalloc(words->count, sizeof *places), count = 0;
    bool any_can_move = false;

    for (size_t i = 0; i < words->count; i++) {
        if (word_is(words, i, BARRIERS) || word_is(words, i, START_FILES)) {
            count = 0;
        } else if (word_is(words, i, OBJECTS) || word_is(words, i, SOURCES)) {
            places[count++] = i;

            size_t other = places[random_below(&random, count)];
            char *word = words->items[i];

            words->items[i] = words->items[other];
            words->items[other] = word;
            any_can_move |= count > 1;
        }
    }
    free(places);
    return any_can_move;
}

char **link_order_apply(char *const *words, uint64_t seed)
{
    word_list changed = {0};
    size_t tool = words[1] && matches(WRAPPERS, basename(words[0]));
    bool is_linker = matches(LINKERS, basename(words[tool]));

    do
        VECTOR_PUSH(&changed, *words);
    while (*++words);

    bool compiles = !is_linker && any_word_is(&changed, SOURCES);
    bool links = is_linker || !(any_word_is(&changed, STOPS_BEFORE_LINKING) ||
                                any_word_is(&changed, "-@(-version|dump*|print-*|-help)"));
    enum linker linker = links ? find_linker(&changed, tool, is_linker) : LINKER_OTHER;

    if (linker != LINKER_OTHER)
        add_shuffle(&changed, linker, is_linker, seed);
    else if (links && !shuffle_objects(&changed, seed))
        warn_user("this linker can only reorder object files, and there are not two to reorder; "
                  "add -fuse-ld=lld or -fuse-ld=mold");
    /* A linker moves sections, so each function needs its own. */
    if (compiles) {
        VECTOR_PUSH(&changed, "-ffunction-sections");
        VECTOR_PUSH(&changed, "-fdata-sections");
    }
    VECTOR_PUSH(&changed, NULL);
    return changed.items;
}
