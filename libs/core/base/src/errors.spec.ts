import { expect, test } from 'vitest';
import { errorText, TidegateError } from './errors.js';

const circular = new Error('round');
circular.cause = circular;

test.each([
  [new TidegateError('thing.invalid', 'It is wrong.', 'Mend it.'), 'It is wrong. Mend it.'],
  [
    new TypeError('fetch failed', { cause: new AggregateError([new Error('v6 refused'), new Error('v4 refused')]) }),
    'fetch failed: v6 refused; v4 refused',
  ],
  [circular, 'round'],
  [{ status: 500 }, '{ status: 500 }'],
  ['plain words', 'plain words'],
  [undefined, 'undefined'],
])('errorText (%#)', (error, text) => expect(errorText(error)).toBe(text));
