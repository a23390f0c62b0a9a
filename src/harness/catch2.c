/* Catch2, versions 2 and 3. A benchmark is named after its test case and sections. */
#include <expat.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness/harness.h"

/* It spends most of a second on judging the clock, and no flag shortens that. */
enum {
    CLOCK_GAIN = 20
};

#define SEPARATOR " > "

/* It can choose a test case, but not one benchmark within it. */
static void choose(struct harness_setup *setup)
{
    const char *end = strstr(setup->chosen, SEPARATOR) ?: strchr(setup->chosen, '\0');
    char *test_case = xasprintf("%.*s", (int)(end - setup->chosen), setup->chosen);
    char *escaped = setup_escape(test_case, "\\,[]~\"");

    setup_pass_text(setup, "", escaped);
    setup->function = "Catch::Benchmark::Detail::BenchmarkFunction::model<*>::call*";
    free(escaped);
    free(test_case);
}

static void set_up(struct harness_setup *setup)
{
    setup_pass(setup, "--reporter xml --out $report/report.xml");
    if (!words_have(setup->words, "--benchmark-@(no-analysis|resamples*)"))
        setup_pass(setup, "--benchmark-no-analysis");
    if (!words_have(setup->words, "--benchmark-@(samples|warmup-time)*")) {
        setup_pass(setup, "--benchmark-samples 40");
        setup->clock_gain = CLOCK_GAIN;
    }
    /* The tag [!benchmark] hides a test case unless it is asked for. */
    if (setup->chosen)
        choose(setup);
    else if (!setup->words[1])
        setup_pass(setup, "'~[.],[!benchmark]'");
}

struct reading {
    struct figures *figures;
    VECTOR(char *) names; /* of the open elements that have one, each with those outside it */
};

static bool has_name(const char *element)
{
    return strcmp(element, "TestCase") == 0 || strcmp(element, "Section") == 0 ||
           strcmp(element, "BenchmarkResults") == 0;
}

static const char *attribute(const char **attributes, const char *key)
{
    for (; *attributes; attributes += 2)
        if (strcmp(*attributes, key) == 0)
            return attributes[1];
    return "";
}

static void open_element(void *context, const char *element, const char **attributes)
{
    struct reading *reading = context;
    const char *name = reading->names.count ? reading->names.items[reading->names.count - 1] : NULL;

    if (has_name(element)) {
        VECTOR_PUSH(&reading->names, xasprintf("%s%s%s", name ?: "", name ? SEPARATOR : "",
                                               attribute(attributes, "name")));
    } else if (name && strcmp(element, "mean") == 0) {
        const char *value = attribute(attributes, "value");

        figures_add(reading->figures, name, *value ? strtod(value, NULL) : NAN, NAN);
    } else if (name && strcmp(element, "failed") == 0) {
        figures_fail(reading->figures, name, attribute(attributes, "message"));
    }
}

static void close_element(void *context, const char *element)
{
    struct reading *reading = context;

    if (has_name(element))
        free(reading->names.items[--reading->names.count]);
}

static char *read_report(const struct harness_report *report, struct figures *figures)
{
    XML_Parser parser = XML_ParserCreate(NULL);
    struct reading reading = {.figures = figures};
    char *problem = NULL;

    if (!parser)
        die("out of memory");
    XML_SetUserData(parser, &reading);
    XML_SetElementHandler(parser, open_element, close_element);
    if (XML_Parse(parser, report->text, (int)report->length, true) != XML_STATUS_OK)
        problem = xasprintf("line %lu: %s", XML_GetCurrentLineNumber(parser),
                            XML_ErrorString(XML_GetErrorCode(parser)));
    while (reading.names.count)
        free(reading.names.items[--reading.names.count]);
    free(reading.names.items);
    XML_ParserFree(parser);
    return problem;
}

const struct harness catch2_harness = {
    .name = "catch2",
    .texts_in_program = {"--benchmark-samples", "libCatch2.so"},
    .output_pattern = "^benchmark name +samples +iterations|<BenchmarkResults ",
    .set_up = set_up,
    .report_files = "$report/report.xml",
    .read = read_report,
};
