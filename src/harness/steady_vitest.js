// Node loads this ahead of vitest, which has no flag for its measuring time. It shortens that where
// a benchmark leaves tinybench's default. Given the mark file, it marks the benchmark that was chosen
// for a profile; or else it times each twice, and marks the second time.
import { existsSync, openSync, writeSync } from 'node:fs';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const MARK_FILE = '/dev/steady-mark';
const marks = existsSync(MARK_FILE) && openSync(MARK_FILE, 'r+');
const chosen = process.env.STEADY_BENCHMARK;
const isChosen = task => chosen?.endsWith(` > ${task.name}`);

async function importTinybench() {
    const vitest = createRequire(`${process.cwd()}/`).resolve('vitest/package.json');
    const script = createRequire(vitest).resolve('tinybench');

    return import(pathToFileURL(script.replace(/\.cjs$/, '.js')));
}

// If it lies elsewhere, the benchmarks take their usual time, and have no forecast.
const { Task } = await importTinybench().catch(() => ({}));
const { run, warmup } = Task?.prototype ?? {};

async function runMarked(task) {
    writeSync(marks, 'start');
    try {
        return await run.call(task);
    } finally {
        writeSync(marks, 'stop');
    }
}

// vitest listens for a task's first result, and copies all its fields to the report.
async function runTwice(task) {
    const { result } = await run.call(new Task(task.bench, task.name, task.fn, task.opts));

    if (result?.samples) {
        task.setResult({ unmarkedMedian: result.samples[result.samples.length >> 1] });
        // The same rounds again, so that the model has no part in what later benchmarks find.
        Object.assign(task.bench, { time: 0, iterations: result.samples.length });
    }
    return runMarked(task);
}

let collectGarbage = globalThis.gc;

function exposeCollector() {
    setFlagsFromString('--expose-gc');

    const collector = runInNewContext('gc');

    setFlagsFromString('--no-expose-gc');
    return collector;
}

if (Task) {
    // Otherwise a collection of earlier garbage may be under way, which slows a benchmark by half.
    Task.prototype.warmup = function () {
        collectGarbage ??= exposeCollector();
        collectGarbage();
        return warmup.call(this);
    };
    Task.prototype.run = function () {
        if (this.bench.time === 500)
            this.bench.time = isChosen(this) ? 100 : 20;
        if (isChosen(this))
            return runMarked(this);
        return marks && !chosen ? runTwice(this) : run.call(this);
    };
}
