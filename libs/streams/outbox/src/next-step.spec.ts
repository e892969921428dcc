import { expect, test } from 'vitest';
import { nextStep } from './next-step.js';

test('a failure that is no refusal is tried again for ever', () =>
  expect(nextStep(false, { items: 1, isPart: true, refusals: 3 })).toEqual({ kind: 'repeat', refusals: 0 }));

test.each([
  [
    { items: 5, isPart: false, refusals: 0 },
    { kind: 'repeat', refusals: 1 },
  ],
  [{ items: 5, isPart: false, refusals: 3 }, { kind: 'halve' }],
  [{ items: 2, isPart: true, refusals: 0 }, { kind: 'halve' }],
  [
    { items: 1, isPart: true, refusals: 2 },
    { kind: 'repeat', refusals: 3 },
  ],
  [{ items: 1, isPart: false, refusals: 3 }, { kind: 'give-up' }],
])('a refusal of %j leads to %j', (sent, step) => expect(nextStep(true, sent)).toEqual(step));
