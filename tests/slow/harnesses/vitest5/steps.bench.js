import { test } from 'vitest';

const EXTRA = 0;

function work(steps) {
    let sum = 1;

    for (let i = 0; i < steps; i++)
        sum = (sum * 3 + i) & 0xffff;
    globalThis.sum = sum;
}

test('steps', async ({ bench }) => {
    const steps = which =>
        bench(`${which}`, () => work(10000 * (which + 1) + (which === 3 ? 40 * EXTRA : 0)));

    await bench.compare(...[0, 1, 2, 3, 4].map(steps));
    for (let which = 5; which < 10; which++)
        await steps(which).run();
});
