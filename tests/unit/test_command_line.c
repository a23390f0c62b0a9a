#include "unit.h"

#include <stdio.h>
#include <string.h>

#include "base/command_line.h"
#include "base/macros.h"
#include "base/random.h"

/* `expected` has each word in angle brackets. */
static void expect_words(const char *text, const char *shell, const char *expected)
{
    struct command_line command = command_line_from_string(text, shell);
    char words[256] = "";

    for (char **word = command.argv; *word; word++)
        snprintf(words + strlen(words), sizeof words - strlen(words), "<%s>", *word);
    assert_string_equal(words, expected);
    command_line_free(&command);
}

static void strings_split_as_in_a_shell(void **state)
{
    (void)state;
    expect_words("  ls\t-l \n", NULL, "<ls><-l>");
    expect_words("a 'b | $c' \"d\\\"\\e\" f\\ g ''", NULL, "<a><b | $c><d\"\\e><f g><>");
    expect_words("make CC=cc a#b a~", NULL, "<make><CC=cc><a#b><a~>");
    expect_words("echo $HOME *", "none", "<echo><$HOME><*>");
    expect_words("ls", "bash --norc", "<bash><--norc><-c><ls>");
    expect_words("ls", "default", "<sh><-c><ls>");
}

static void shell_syntax_gets_a_shell(void **state)
{
    static const char *const texts[] = {
        "a | b", "a>b",      "a; b",  "a\nb",  "a &",  "(a)",    "a *.c",
        "a ~",   "a \"$b\"", "a `b`", "A=1 b", "cd x", "exit 3", "a # note",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct command_line command = command_line_from_string(texts[i], NULL);

        assert_true(command.uses_shell);
        assert_string_equal(command.argv[2], texts[i]);
        command_line_free(&command);
    }
}

static void quoted_words_split_back(void **state)
{
    static const char alphabet[] = "a '\"\\$|*\n#=~";
    struct random random = random_from_seed(0, 0);

    (void)state;
    for (int round = 0; round < 2000; round++) {
        char word[8] = "";

        for (size_t length = random_below(&random, sizeof word); length-- > 0;)
            word[length] = alphabet[random_below(&random, sizeof alphabet - 1)];

        struct command_line words = command_line_from_words((char *[]){"echo", word, NULL});
        struct command_line again = command_line_from_string(words.text, NULL);

        assert_string_equal(again.argv[1], word);
        assert_null(again.argv[2]);
        command_line_free(&words);
        command_line_free(&again);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strings_split_as_in_a_shell),
        cmocka_unit_test(shell_syntax_gets_a_shell),
        cmocka_unit_test(quoted_words_split_back),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
