#include "unit.h"

#include "base/macros.h"
#include "base/parse.h"

#define REFUSED UINT64_MAX

struct example {
    const char *text;
    uint64_t value;
};

static void check_examples(bool (*parse)(const char *, uint64_t *), const struct example *example)
{
    for (; example->text; example++) {
        uint64_t value = 0;

        if ((parse(example->text, &value) ? value : REFUSED) != example->value)
            fail_msg("'%s' was misread", example->text);
    }
}

static void counts(void **state)
{
    (void)state;
    check_examples(parse_count, (const struct example[]){
                                    {"0", 0},
                                    {"010", 10},
                                    {"1,234,567", 1234567},
                                    {"1_000", 1000},
                                    {"50M", 50000000},
                                    {"2e9", 2000000000},
                                    {"1.05M", 1050000},
                                    {"2.5e3", 2500},
                                    {"1.0005k", REFUSED},
                                    {"1.000", REFUSED},
                                    {"", REFUSED},
                                    {"-1", REFUSED},
                                    {"1,5", REFUSED},
                                    {"1.5", REFUSED},
                                    {"3x", REFUSED},
                                    {"1e", REFUSED},
                                    {"1e20", REFUSED},
                                    {"18446744073709551616", REFUSED},
                                    {0},
                                });
}

static void sizes(void **state)
{
    (void)state;
    check_examples(parse_bytes, (const struct example[]){
                                    {"4096", 4096},
                                    {"32K", 32 * KIB},
                                    {"32kB", 32 * KIB},
                                    {"8MiB", 8 * MIB},
                                    {"K", REFUSED},
                                    {"1iB", REFUSED},
                                    {"99999999T", REFUSED},
                                    {0},
                                });
}

static bool parse_milliseconds(const char *text, uint64_t *ns)
{
    return parse_duration(text, NS_PER_MS, (int64_t *)ns);
}

static void durations(void **state)
{
    (void)state;
    check_examples(parse_milliseconds, (const struct example[]){
                                           {"250", 250 * NS_PER_MS},
                                           {"1.5s", 1500 * NS_PER_MS},
                                           {".5 m", 30 * NS_PER_SECOND},
                                           {"2h", 7200 * NS_PER_SECOND},
                                           {"s", REFUSED},
                                           {"-1s", REFUSED},
                                           {"inf", REFUSED},
                                           {"0x10", REFUSED},
                                           {"1e30s", REFUSED},
                                           {"3 days", REFUSED},
                                           {0},
                                       });
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts),
        cmocka_unit_test(sizes),
        cmocka_unit_test(durations),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
