#define CATCH_CONFIG_ENABLE_BENCHMARKING
#include <catch2/catch.hpp>

#include "../work.h"

TEST_CASE("a <few> steps", "[!benchmark]")
{
    for (int which = 0; which < 10; which++)
        BENCHMARK(std::to_string(which))
        {
            return work(which);
        };
}
