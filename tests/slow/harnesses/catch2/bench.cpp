#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
#else
#define CATCH_CONFIG_ENABLE_BENCHMARKING
#include <catch2/catch.hpp>
#endif

#include "../work.h"

TEST_CASE("a <few> steps", "[!benchmark]")
{
    for (int which = 0; which < 10; which++)
        BENCHMARK(std::to_string(which))
        {
            return work(which);
        };
}
