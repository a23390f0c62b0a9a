/* CodSpeed's plug-ins. Where they take themselves to be under Valgrind, they run each benchmark
 * once, and end it with a dump that bears its name. */
#include "harness/harness.h"

static bool is_called_by(char *const *words)
{
    return words_have(words, "--codspeed");
}

static void set_up(struct harness_setup *setup)
{
    setup_export(setup, "CODSPEED_ENV=steady CODSPEED_RUNNER_MODE=instrumentation "
                        "CODSPEED_PROFILE_FOLDER=$report");
    /* vitest's plug-in passes these to its workers by itself. NODE_OPTIONS does not allow them.
     * Without them, V8's compilers and the collector's threads are counted with a benchmark. */
    if (words_have((char *[]){setup->words[0], NULL}, "?(*/)node?(js)"))
        setup->leading = "--allow-natives-syntax --expose-gc --no-opt --no-maglev --predictable "
                         "--predictable-gc-schedule --no-concurrent-sweeping";
    if (setup->chosen && pytest_benchmark_harness.is_called_by(setup->words))
        setup_pytest(setup);
}

const struct harness codspeed_harness = {
    .name = "codspeed",
    .is_called_by = is_called_by,
    .output_pattern = "= [0-9]+ benchmark(ed| tested)|^\\[CodSpeed\\]",
    .set_up = set_up,
    .report_files = "",
};
