import { bench, describe } from 'vitest';

const EXTRA = 0;

function work(steps) {
    let sum = 1;

    for (let i = 0; i < steps; i++)
        sum = (sum * 3 + i) & 0xffff;
    globalThis.sum = sum;
}

describe('steps', () => {
    for (let which = 0; which < 10; which++)
        bench(`${which}`, () => work(10000 * (which + 1) + (which === 3 ? 40 * EXTRA : 0)));
});
