#include "report.h"
#include "result/result_file.h"

/* Side B is the same result without its first run. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    json_t *document = json_loadb((const char *)bytes, length, JSON_REJECT_DUPLICATES, NULL);
    struct comparison *comparison = xcalloc(1, sizeof *comparison);
    char *problem = result_from_json(&comparison->sides[SIDE_A].result, document);

    if (!problem) {
        result_write(&comparison->sides[SIDE_A].result, fuzz_sink());
        json_array_remove(json_object_get(document, "runs"), 0);
        problem = result_from_json(&comparison->sides[SIDE_B].result, document);
    }
    if (problem)
        comparison_free(comparison);
    else
        fuzz_report(comparison);
    free(problem);
    json_decref(document);
    return 0;
}
