import { PassThrough, Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { isAgreed } from './losses.js';

function terminal(typed, isTTY = true) {
  return {
    input: Object.assign(Readable.from([typed]), { isTTY }),
    output: Object.assign(new PassThrough(), { isTTY: true }),
  };
}

test.each([
  ['y\n', true],
  [' YES\r\n', true],
  ['\n', false],
  ['n\ny\n', false],
  ['yesterday\n', false],
  ['', false],
])('the answer %j at a terminal agrees: %s', async (typed, agrees) => {
  const person = terminal(typed);
  expect(await isAgreed('It would drop 2 rows.', person)).toBe(agrees);
  expect(String(person.output.read())).toBe('It would drop 2 rows.\nGo on? [y/N] ');
});

test('a yes from a pipe is no answer', async () => {
  expect(await isAgreed('It would drop 2 rows.', terminal('y\n', false))).toBe(false);
});
