// Node loads this ahead of vitest, which has no flag for its measuring time. It shortens that where
// a benchmark leaves tinybench's default. Given the mark file, it marks the benchmark that was chosen
// for a profile; or else it times each twice, and marks the second time.
import { existsSync, openSync, writeSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const MARK_FILE = '/dev/steady-mark';
const marks = existsSync(MARK_FILE) && openSync(MARK_FILE, 'r+');
const chosen = process.env.STEADY_BENCHMARK;
const isChosen = task => chosen?.endsWith(` > ${task.name}`);
const measuringTime = chosen ? 100 : 20;
let collector = globalThis.gc;

// Otherwise a collection of earlier garbage may be under way, which slows a benchmark by half.
function collectGarbage() {
    if (!collector) {
        setFlagsFromString('--expose-gc');
        collector = runInNewContext('gc');
        setFlagsFromString('--no-expose-gc');
    }
    collector();
}

async function marked(run, task) {
    writeSync(marks, 'start');
    try {
        return await run.call(task);
    } finally {
        writeSync(marks, 'stop');
    }
}

// The same rounds again, so that the model has no part in what later benchmarks find.
async function repeatMarked(run, task, bench, rounds) {
    const { time, iterations } = bench;

    Object.assign(bench, { time: 0, iterations: rounds });
    await marked(run, task);
    Object.assign(bench, { time, iterations });
}

function wrapRun(Task, prepare, runTwice) {
    const { run } = Task.prototype;

    Task.prototype.run = async function () {
        prepare(this);
        if (isChosen(this))
            await marked(run, this);
        else
            await (marks && !chosen ? runTwice(run, this) : run.call(this));
        return this;
    };
}

// These listen for a task's first result, and copy all its fields to their report.
function adaptUpToVersion4({ Task }) {
    const { warmup } = Task.prototype;

    Task.prototype.warmup = function () {
        collectGarbage();
        return warmup.call(this);
    };
    wrapRun(Task, ({ bench }) => {
        if (bench.time === 500)
            bench.time = measuringTime;
    }, async (run, task) => {
        const { result } = await run.call(new Task(task.bench, task.name, task.fn, task.opts));
        const samples = result?.samples ?? [];

        task.setResult({ unmarkedMedian: samples[samples.length >> 1] });
        await repeatMarked(run, task, task.bench, samples.length || 1);
    });
}

// This warms all benchmarks of a comparison before it times any. It has no --outputJson.
function adaptVersion5({ Bench, Task }) {
    const { run: runAll } = Bench.prototype, benches = new WeakMap();
    const reporter = fileURLToPath(new URL('steady_vitest_reporter.mjs', import.meta.url));
    const flag = process.argv.lastIndexOf('--outputJson');

    if (flag >= 0)
        process.argv.splice(flag, 2, '--reporter=default', `--reporter=${reporter}`);
    Bench.prototype.run = function () {
        if (this.time === 1000)
            this.time = measuringTime;
        if (this.warmupTime === 250)
            this.warmupTime = 100;
        this.tasks.forEach(task => benches.set(task, this));
        return runAll.call(this);
    };
    wrapRun(Task, collectGarbage, async (run, task) => {
        const { result, runs } = await run.call(task);

        if (result.state !== 'completed' || !benches.has(task))
            return;
        task.reset(false);
        await repeatMarked(run, task, benches.get(task), runs);
        Object.assign(task.result.latency ?? {}, { unmarkedMedian: result.latency.p50 });
    });
}

async function findVitest() {
    const description = createRequire(`${process.cwd()}/`).resolve('vitest/package.json');
    const require = createRequire(description);
    const script = require.resolve('tinybench').replace(/\.cjs$/, '.js');

    return [parseInt(require(description).version), await import(pathToFileURL(script))];
}

// If it lies elsewhere, the benchmarks take their usual time, and have no forecast.
const [version, tinybench] = await findVitest().catch(() => []);

if (tinybench)
    (version < 5 ? adaptUpToVersion4 : adaptVersion5)(tinybench);
