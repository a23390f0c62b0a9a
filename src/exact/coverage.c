#include "exact/coverage.h"

#include <string.h>

#include "exact/environment.h"
#include "exact/probe_link.h"

static const struct {
    const char *name, *way_out;
} own_heaps[] = {{"", ""},
#define OWN_HEAP_ROW(id, symbol, name, way_out) {name, way_out},
                 OWN_HEAPS(OWN_HEAP_ROW)};

static bool has_variable(const struct exact_job *job, const char *variable)
{
    char **environment = exact_environment(&job->options, job->directory), **next = environment;

    while (*next && strcmp(*next, variable) != 0)
        next++;

    bool is_there = *next;

    exact_environment_free(environment);
    return is_there;
}

static bool is_in_use(const struct exact_run *run, enum own_heap heap)
{
    return run->record->outcome.own_heaps & 1U << heap &&
           !(*own_heaps[heap].way_out && has_variable(&run->job, own_heaps[heap].way_out));
}

bool coverage_hides_heap(const struct exact_run *run, uint64_t count)
{
    for (enum own_heap heap = OWN_HEAP_STRIPPED; heap < OWN_HEAP_COUNT; heap++)
        if ((heap <= OWN_HEAP_GO || !count) && is_in_use(run, heap))
            return true;
    return false;
}

static void add_heap_caveat(struct result *result, enum own_heap heap)
{
    const char *name = own_heaps[heap].name, *way_out = own_heaps[heap].way_out;

    if (heap == OWN_HEAP_STRIPPED)
        result_add_caveat(result, CAVEAT_OWN_HEAP,
                          "the heap is not counted in %s; do not strip it, or use peak-memory",
                          name);
    else if (heap == OWN_HEAP_GO)
        result_add_caveat(result, CAVEAT_OWN_HEAP,
                          "%s keeps its own heap, which is not counted; use peak-memory", name);
    else
        result_add_caveat(result, CAVEAT_OWN_HEAP,
                          "%s keeps its own heap, so the heap events hold only what it takes from "
                          "malloc; use peak-memory%s%s",
                          name, *way_out ? ", or --env " : "", way_out);
}

void coverage_add_caveats(struct result *result, const struct exact_run *run)
{
    for (enum own_heap heap = OWN_HEAP_STRIPPED; heap < OWN_HEAP_COUNT; heap++)
        if (is_in_use(run, heap))
            add_heap_caveat(result, heap);
    if (run->link && run->link->function_twin)
        result_add_caveat(result, CAVEAT_SHARED_CODE,
                          "'%.300s' has the same code as '%.300s', and the two share one copy, so "
                          "the calls of both are counted; link with --icf=none, or count a caller",
                          run->job.options.probes.function, run->link->function_twin);
}
