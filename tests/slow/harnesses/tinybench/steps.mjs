import { withCodSpeed } from '@codspeed/tinybench-plugin';
import { Bench } from 'tinybench';

function work(steps) {
    let sum = 1;

    for (let i = 0; i < steps; i++)
        sum = (sum * 3 + i) & 0xffff;
    globalThis.sum = sum;
}

const bench = withCodSpeed(new Bench());

// The first also pays for compiling the plug-in's own code.
for (const steps of [1000, 2000, 4000])
    bench.add(`${steps}`, () => work(steps));
await bench.run();
