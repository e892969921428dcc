import { expect, test } from 'vitest';
import { nextStep } from './next-step.js';

test.each([undefined, 307, 401, 403, 404, 408, 429, 500, 503])('the answer %s is tried again for ever', (status) =>
  expect(nextStep(status, { rows: 1, isPart: true, refusals: 3 })).toEqual({ kind: 'repeat', refusals: 0 }),
);

test.each([
  [204, { rows: 5, isPart: false, refusals: 3 }, { kind: 'done' }],
  [400, { rows: 5, isPart: false, refusals: 0 }, { kind: 'repeat', refusals: 1 }],
  [413, { rows: 5, isPart: false, refusals: 3 }, { kind: 'halve' }],
  [422, { rows: 2, isPart: true, refusals: 0 }, { kind: 'halve' }],
  [422, { rows: 1, isPart: true, refusals: 2 }, { kind: 'repeat', refusals: 3 }],
  [410, { rows: 1, isPart: false, refusals: 3 }, { kind: 'give-up' }],
])('the answer %i to %j leads to %j', (status, sent, step) => expect(nextStep(status, sent)).toEqual(step));
