// Node loads this ahead of vitest, which has no flag for its measuring times. It shortens those
// that a benchmark leaves at tinybench's defaults, and for a profile it marks one benchmark.
import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';

const { STEADY_BENCHMARK: chosen, STEADY_PROGRAM: steady } = process.env;
const isChosen = task => chosen?.endsWith(` > ${task.name}`);

async function importTinybench() {
    const vitest = createRequire(`${process.cwd()}/`).resolve('vitest/package.json');
    const script = createRequire(vitest).resolve('tinybench');

    return import(pathToFileURL(script.replace(/\.cjs$/, '.js')));
}

// If it lies elsewhere, the benchmarks only take their usual time.
const { Task } = await importTinybench().catch(() => ({}));

if (Task) {
    const { run, warmup } = Task.prototype;

    Task.prototype.warmup = function () {
        if (this.bench.warmupTime === 100)
            this.bench.warmupTime = 20;
        return warmup.call(this);
    };
    Task.prototype.run = async function () {
        if (this.bench.time === 500)
            this.bench.time = isChosen(this) ? 100 : 20;
        if (isChosen(this))
            execFileSync(steady, ['mark', 'start']);
        await run.call(this);
        if (isChosen(this))
            execFileSync(steady, ['mark', 'stop']);
        return this;
    };
}
