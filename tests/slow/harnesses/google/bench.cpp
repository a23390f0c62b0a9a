#include <benchmark/benchmark.h>

#include "../work.h"

static void steps(benchmark::State &state)
{
    for (auto _ : state) // NOLINT(clang-analyzer-deadcode.DeadStores)
        benchmark::DoNotOptimize(work(static_cast<int>(state.range(0))));
}

BENCHMARK(steps)->DenseRange(0, 9)->Unit(benchmark::kMicrosecond);
BENCHMARK_MAIN();
