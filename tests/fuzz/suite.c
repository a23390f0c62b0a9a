#include "compare/suite.h"

#include <string.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct suite suite;
    char *problem = suite_parse(&suite, (const char *)bytes, length);

    CHECK(problem ? strncmp(problem, "line ", 5) == 0 : suite.benchmarks.count > 0,
          "neither benchmarks nor a problem with its line");
    free(problem);
    suite_free(&suite);
    return 0;
}
