/* Prints PAPI's count of a loop, which is also the region "loop". */
// flags: -lpapi
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>

#include "steady.h"

int main(int argc, char **argv)
{
    long turns = argc > 1 ? atol(argv[1]) : 0;
    long long count = 0;
    int set = PAPI_NULL;

    if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT || PAPI_create_eventset(&set) ||
        PAPI_add_event(set, PAPI_TOT_INS) || PAPI_start(set))
        return 1;
    steady_region_begin("loop");
    for (volatile long i = 0; i < turns; i++)
        continue;
    steady_region_end("loop");
    return PAPI_stop(set, &count) || printf("%lld\n", count) < 0;
}
